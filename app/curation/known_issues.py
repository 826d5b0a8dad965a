"""Looking up known issues by hand."""

from collections.abc import Sequence

from app.catalog import KnownIssue
from app.distributions import canonical_name
from app.domain.errors import RefusedInput
from app.errors import NotFound
from app.matching import Matcher
from app.store.records import Submission
from app.triage.recognition import match_only

MAX_QUERY_LENGTH = 2000


def look_up(matcher: Matcher, query: str, package: str | None = None) -> list[KnownIssue]:
    """Search for an error as it was pasted, and for its words."""
    return search(matcher.known_issues, query, package, recognised_in(matcher, query))


def recognised_in(matcher: Matcher, query: str) -> list[str]:
    """The ids of the known issues that the query matches when it is read as a report, whoever's names it has."""
    try:
        return [match.id for match in match_only(matcher, Submission(text=query))[1].advice.matches]
    except RefusedInput:
        return []


def search(
    issues: Sequence[KnownIssue], query: str = "", package: str | None = None, recognised: Sequence[str] = ()
) -> list[KnownIssue]:
    """The `recognised` ones, then those that hold every word of the query, with the most of them in the title first."""
    words = query.casefold().split()
    name = canonical_name(package) if package else None
    wanted = [issue for issue in issues if name in (None, issue.package)]
    first = [issue for issue_id in recognised for issue in wanted if issue.id == issue_id]
    found = [issue for issue in wanted if issue.id not in recognised and _holds(issue, words)]
    return first + sorted(found, key=lambda issue: (-sum(word in issue.title.casefold() for word in words), issue.id))


def find(issues: Sequence[KnownIssue], issue_id: str) -> KnownIssue:
    for issue in issues:
        if issue.id == issue_id:
            return issue
    raise NotFound(f"There is no known issue {issue_id[:80]!r}.")


def _holds(issue: KnownIssue, words: list[str]) -> bool:
    fixes = (fix.summary for fix in issue.fixes)
    text = "\n".join([issue.id, issue.title, issue.package, issue.cause, *issue.examples, *fixes]).casefold()
    return all(word in text for word in words)
