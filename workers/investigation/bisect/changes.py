"""Searches releases for the output that was expected, and else for any other output or error."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from packaging.version import Version

from app.domain.environment import Lock
from app.domain.findings import Change, OutputChange, Verdict
from app.domain.run import Run
from app.domain.symptom import SymptomSummary
from app.replies import verdicts
from app.replies.phrases import versions_of
from workers.investigation.baseline import Baseline
from workers.investigation.bisect.conclusion import Conclusion
from workers.investigation.bisect.culprits import Culprit, Culprits, OnBoundaries, find_culprits
from workers.investigation.bisect.variations import differences, version_in
from workers.investigation.reproduce.probes import is_about_a_name
from workers.investigation.running.runner import Runner
from workers.investigation.symptoms.claims import Agreement
from workers.investigation.symptoms.prints import Prints, text_of
from workers.investigation.symptoms.raises import Raises
from workers.investigation.symptoms.statements import statement_at, statements_of
from workers.investigation.symptoms.symptom import Presence, Symptom

_MAX_STATEMENTS = 3


@dataclass(frozen=True)
class Unchanged(Symptom):
    """The output is still that of `prints` in the environment `lock`. Its boundaries are changes, not fixes."""

    prints: Prints
    lock: Lock
    suspects: tuple[str, ...]

    @classmethod
    def since(cls, baseline: Baseline) -> "Unchanged":
        assert isinstance(baseline.symptom, Prints)
        return cls(baseline.symptom, baseline.run.lock, baseline.suspects)

    def judge(self, run: Run) -> Presence:
        presence = self.prints.judge(run)
        if presence is Presence.UNKNOWN and self.prints.refused(run) and _is_later(run, self.lock, self.suspects):
            return Presence.ABSENT
        if presence in (Presence.PRESENT, Presence.UNKNOWN):
            return presence
        failed = any(each.failure for each in self.prints.changed(run))
        # A later release may refuse what it used to get wrong. An error anywhere else only means that it does not fit.
        return Presence.UNKNOWN if failed and not _is_later(run, self.lock, self.suspects) else Presence.ABSENT

    def labelled(self, run: Run) -> Run:
        return self.prints.labelled(run)

    def lines(self, run: Run) -> list[int]:
        return self.prints.lines(run)

    def summary(self, run: Run) -> SymptomSummary:
        return self.prints.summary(run)


@dataclass(frozen=True)
class SameError(Symptom):
    """No release after that of `lock` has put another error in the place of `raises`."""

    raises: Raises
    lock: Lock
    suspects: tuple[str, ...]

    def judge(self, run: Run) -> Presence:
        presence = self.raises.judge(run)
        if presence is Presence.PRESENT or not _is_later(run, self.lock, self.suspects):
            return Presence.PRESENT
        # A missing name only means that the script does not fit that release.
        is_replaced = presence is Presence.ALTERED and not is_about_a_name(self.raises.failure_in(run))
        return Presence.ABSENT if is_replaced else Presence.UNKNOWN

    def labelled(self, run: Run) -> Run:
        return self.raises.labelled(run)

    def lines(self, run: Run) -> list[int]:
        return self.raises.lines(run)

    def summary(self, run: Run) -> SymptomSummary:
        return self.raises.summary(run)


def _is_later(run: Run, lock: Lock, suspects: tuple[str, ...]) -> bool:
    moved = next((name for name in suspects if name in differences(run.lock, lock)), None)
    return bool(moved and Version(version_in(run.lock, moved)) > Version(version_in(lock, moved)))


def search_errors(runner: Runner, so_far: Conclusion, start: Baseline) -> Conclusion:
    """Where no release passes, one may still turn an accident into an error that says what is wrong."""
    culprits, raises = so_far.culprits, start.symptom
    is_settled = Change.FIXED in culprits.found or culprits.flaky or culprits.spent
    if is_settled or not isinstance(raises, Raises) or start.variations.heavy_packages(start.run.lock):
        return so_far
    same = SameError(raises, start.run.lock, start.suspects[:1])
    if not any(same.judge(run) is Presence.ABSENT for run in culprits.tried.get(start.suspects[0], ())):
        return so_far
    moves = find_culprits(runner, replace(start, suspects=same.suspects).judged_by(same))
    if moves.flaky or not (culprit := moves.found.get(Change.FIXED)):
        return so_far
    boundary, statement = culprit.boundary, raises.summary(culprit.bad).statement or ""
    was, now = (each.headline if (each := raises.failure_in(run)) else "" for run in (culprit.bad, culprit.good))
    change = OutputChange(boundary.package, boundary.bad, boundary.good, statement, was, now, boundary.exact, True)
    return replace(so_far, changes=(change,), moves=((culprit, same),))


def search_outputs(runner: Runner, so_far: Conclusion, prints: Prints, on_boundaries: OnBoundaries) -> Conclusion:
    baseline = so_far.baseline
    if not prints.was and not baseline.run.figures:
        return so_far
    if prints.wanted:
        so_far = _with_boundaries(so_far, prints, find_culprits(runner, baseline, on_boundaries))
        culprits, baseline = so_far.culprits, so_far.baseline
        other_outputs = any(baseline.judge(run) is Presence.ALTERED for run in culprits.runs)
        if culprits.flaky or Change.FIXED in culprits.found or not other_outputs:
            return so_far
    moves = find_culprits(runner, baseline.judged_by(unchanged := Unchanged.since(baseline)))
    directions = [
        each for each in (Change.FIXED, Change.BROKE) if each not in so_far.culprits.found and not moves.flaky
    ]
    found = [moves.found[direction] for direction in directions if direction in moves.found]
    changes = tuple(change for culprit in found for change in _changes(prints, culprit))
    culprits = so_far.culprits if prints.wanted else Culprits(tried=moves.tried, notes=moves.notes, spent=moves.spent)
    moved = tuple((culprit, unchanged) for culprit in found)
    return replace(so_far, culprits=culprits, changes=changes, changed=next(iter(found), None), moves=moved)


def _with_boundaries(so_far: Conclusion, prints: Prints, culprits: Culprits) -> Conclusion:
    """A release that prints what the post asks for shows that the reporter's release does not."""
    if prints.is_established or not culprits.found:
        return replace(so_far, culprits=culprits)
    baseline = so_far.baseline.judged_by(replace(prints, agreement=Agreement.NOT_AS_EXPECTED))
    reason = verdicts.another_release_prints_it(
        culprits.boundaries[0], versions_of(baseline.run.lock, baseline.suspects)
    )
    return Conclusion(Verdict.REPRODUCED, reason, baseline, culprits)


def _changes(prints: Prints, culprit: Culprit) -> Iterator[OutputChange]:
    boundary, unchanged = culprit.boundary, statements_of(culprit.bad)
    refused = prints.judge(culprit.good) is Presence.UNKNOWN and prints.refused(culprit.good)
    for other in [refused] if refused else prints.changed(culprit.good)[:_MAX_STATEMENTS]:
        if own := statement_at(unchanged, other.origin):
            sides = [(boundary.bad, text_of(own).strip("\n")), (boundary.good, text_of(other).strip("\n"))]
            is_later = boundary.change is Change.FIXED
            (before, was), (after, now) = sides if is_later else sides[::-1]
            yield OutputChange(boundary.package, before, after, own.bare_code, was, now, boundary.exact, is_later)
