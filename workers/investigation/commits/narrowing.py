"""Bisects the commits between two runs that differ."""

from collections.abc import Sequence
from dataclasses import dataclass

from app.domain.commit import Commit
from app.domain.environment import Lock, Pin
from app.domain.observed import Ending
from app.domain.run import Purpose, Run
from app.replies import commits as sentences
from workers.investigation.baseline import Baseline
from workers.investigation.bisect.search import Point, Search
from workers.investigation.bisect.variations import with_pin
from workers.investigation.commits.project import Project, run_build
from workers.investigation.running.runner import Runner
from workers.investigation.running.trials import Trial
from workers.investigation.symptoms.symptom import Presence

_MAX_MERGES_ENTERED = 3


@dataclass(frozen=True)
class Narrowed:
    """The commit with which the outcome changes, or else the nightlies around it and a note on the search."""

    commit: Commit | None = None
    note: str | None = None
    nightlies: tuple[str, str] | None = None


@dataclass(frozen=True)
class Narrower:
    """`version` is the release that commits are packed like, and `locks` are those to hold still, the best first."""

    runner: Runner
    project: Project
    baseline: Baseline
    version: str
    locks: Sequence[Lock]

    def narrow(self, older: str, newer: str, *, newer_is_good: bool) -> Narrowed:
        line = self.project.line(older, newer)
        good_end = line[-1 if newer_is_good else 0] if len(line) > 1 else None
        lock = good_end and next((each for each in self.locks if self._judge(good_end, each) is Presence.ABSENT), None)
        if not lock:
            return Narrowed()
        found = self._bisect(line, lock, newer_is_good)
        # A merge of a whole branch has many pull requests in it.
        for _ in range(_MAX_MERGES_ENTERED):
            inner = self.project.merged_line(found.commit.sha) if found.commit else []
            is_within = len(inner) > 1 and self._judge(inner[-1 if newer_is_good else 0], lock) is Presence.ABSENT
            if not is_within or not (deeper := self._bisect(inner, lock, newer_is_good)).commit:
                break
            found = deeper
        return found

    def _bisect(self, line: Sequence[str], lock: Lock, newer_is_good: bool) -> Narrowed:
        """The line's good end has been run. Its bad end is run only if the search ends beside it."""

        def judge(index: int, ahead: Sequence[int]) -> Presence | None:
            with self.runner.expecting([self._trial(line[each], lock) for each in ahead], surely=False):
                return self._judge(line[index], lock)

        bad_end, good_end = (0, len(line) - 1) if newer_is_good else (len(line) - 1, 0)
        search = Search(list(map(Point, line)), bad_end, judge, newer=newer_is_good)
        search.assume({good_end: Presence.ABSENT})
        search.narrow()
        bracket = search.bracket()
        assert bracket
        if not ((bad := self._judge(line[bracket.bad], lock)) and bad.is_bad):
            return Narrowed()
        first, last = sorted((bracket.good, bracket.bad))
        if not bracket.exact:
            return Narrowed(note=sentences.range_reached(self.project.name, line[first], line[last], last - first))
        return Narrowed(self.project.describe(line[last]))

    def _judge(self, commit: str, lock: Lock) -> Presence | None:
        """None once the budget is spent."""
        run = self.run(commit, lock)
        return None if run.ending is Ending.OVER_BUDGET else self.baseline.judge(run)

    def run(self, commit: str, lock: Lock) -> Run:
        return run_build(self.runner, self.baseline, lock, self._pin(commit), Purpose.BISECT)

    def _trial(self, commit: str, lock: Lock) -> Trial:
        return Trial(self.baseline.experiment, with_pin(lock, self._pin(commit)), Purpose.BISECT)

    def _pin(self, commit: str) -> Pin:
        return Pin(self.project.name, self.version, commit)
