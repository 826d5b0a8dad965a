"""From releases to commits: the main branch, candidates, and the commit behind a boundary."""
