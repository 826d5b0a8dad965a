"""Tries each candidate as the reporter would apply it: to their script and their own lock, today."""

from collections.abc import Iterable
from dataclasses import replace

from packaging.version import Version

from app.domain.environment import Lock
from app.domain.findings import Fix, ScriptSource, Verification
from app.domain.observed import Ending
from app.domain.run import Purpose, Run
from app.replies.phrases import PYTHON
from workers.investigation.baseline import Baseline
from workers.investigation.bisect.variations import differences, pins_from, version_in
from workers.investigation.fixes.candidates import Backing, Candidate, Proposer
from workers.investigation.reproduce.adaptations import showing_values
from workers.investigation.running.runner import Runner
from workers.investigation.running.trials import Experiment, Trial, Where
from workers.investigation.symptoms.outputs import same, steady_part
from workers.investigation.symptoms.prints import Prints
from workers.investigation.symptoms.statements import statement_at, statements_of
from workers.investigation.symptoms.warns import Warns

_SUGGESTED_AFTER = {
    Backing.NOTHING: (),
    Backing.BOUNDARY: (Ending.OVER_BUDGET,),
    Backing.KNOWN_ISSUE: (Ending.OVER_BUDGET, Ending.UNBUILDABLE),
}


def verify_fixes(
    runner: Runner, baseline: Baseline, proposers: Iterable[Proposer], source: ScriptSource, *, first_only: bool = False
) -> tuple[Fix, ...]:
    """Verified before unverified, and among the verified the least drastic first. Each run backs one fix.

    With `first_only`, nothing is tried after one is verified.
    """
    verifier = _Verifier(runner, baseline, source)
    candidates = [candidate for proposer in proposers for candidate in proposer.propose(baseline)]
    distinct: dict[str, Fix] = {}
    with runner.expecting(list(filter(None, map(verifier.trial_of, candidates)))[1:]):
        for fix in filter(None, map(verifier.fix_from, candidates)):
            distinct.setdefault(fix.verified_on.run if fix.verified_on else fix.summary, fix)
            if first_only and fix.verified:
                break
    # A patch in the reporter's own names says what the general advice of its known issue would.
    patches = {each.summary for each in candidates if each.replaces_advice}
    patched = {each.known_issue for each in distinct.values() if each.verified and each.summary in patches}
    general = [each for each in distinct.values() if not (each.verified or each.requirements or each.python)]
    fixes = [each for each in distinct.values() if each not in general or each.known_issue not in patched]
    return tuple(sorted(fixes, key=lambda fix: (not fix.verified, verifier.upheaval(fix))))


class _Verifier:
    def __init__(self, runner: Runner, baseline: Baseline, source: ScriptSource) -> None:
        self._runner = runner
        self._baseline = baseline
        self._source = source
        self._lock = baseline.run.lock
        self._locks: dict[str, Lock] = {}

    def upheaval(self, fix: Fix) -> tuple[bool, bool, int, bool]:
        """Another Python counts most, then going back to an older release, then each package that changes."""
        if not fix.verified_on:
            return False, False, 0, False
        own, needed = self._lock, self._locks[fix.verified_on.run]
        goes_back = any(_is_newer(own, needed, name) for name in differences(needed, own))
        return needed.python != own.python, goes_back, len(fix.requirements), bool(fix.diff)

    def fix_from(self, candidate: Candidate) -> Fix | None:
        """Verified, or unverified when it cannot be tried; None when it was tried and the symptom stays."""
        requirements = tuple(map(str, candidate.requirements))
        untried = Fix(candidate.summary, candidate.known_issue, requirements, candidate.python)
        if not (trial := self.trial_of(candidate)):
            return untried if candidate.backing is Backing.KNOWN_ISSUE else None
        [run] = self._runner.run_all([trial])
        if self._baseline.symptom.is_cured(run) and (
            not candidate.script or self._keeps_the_results(trial.experiment, run)
        ):
            return self._verified(untried, candidate, run)
        if run.ending in _SUGGESTED_AFTER[candidate.backing]:
            return untried
        fixes = filter(None, map(self.fix_from, candidate.otherwise(run)))
        return next((fix for fix in fixes if fix.verified), None)

    def trial_of(self, candidate: Candidate) -> Trial | None:
        baseline = self._baseline
        # Where nobody said what is right, no run can show it.
        if not candidate.can_be_tried or (isinstance(baseline.symptom, Prints) and not baseline.symptom.wanted):
            return None
        where: Where = self._lock
        if candidate.requirements or candidate.python:
            where = baseline.variations.swapped(self._lock, candidate.requirements, candidate.python)
        return Trial(baseline.experiment.with_script(candidate.script or baseline.run.script), where, Purpose.VERIFY)

    def _keeps_the_results(self, rewritten: Experiment, run: Run) -> bool:
        """A script that only warns works, so its rewrite has to give the same values, printed or assigned."""
        baseline = self._baseline
        if not isinstance(baseline.symptom, Warns) or baseline.run.ending is not Ending.FINISHED:
            return True
        origins = [baseline.run.program.origin_of(line) for line in baseline.symptom.lines(baseline.run)]
        before, after = (
            replace(e, program=showing_values(e.program, origins)[0]) for e in (baseline.experiment, rewritten)
        )
        trials = [Trial(before, self._lock, Purpose.INSPECT, repeat=each) for each in (0, 1)]
        first, second, new = map(
            statements_of, self._runner.run_all([*trials, Trial(after, run.lock, Purpose.INSPECT)])
        )
        for statement in first:
            again, now = (statement_at(each, statement.origin) for each in (second, new))
            steady = steady_part(statement.output, again.output) if again else None
            if steady and not (now and same(steady, now.output)):
                return False
        return bool(first and new)

    def _verified(self, fix: Fix, candidate: Candidate, run: Run) -> Fix:
        asked = {change.name for change in candidate.requirements}
        dragged = [name for name in differences(run.lock, self._lock) if name != PYTHON and name not in asked]
        script = self._baseline.run.script
        self._locks[run.id] = run.lock
        # What the upgrade drags along has to be free to follow it. A companion that goes back cannot.
        is_open = candidate.or_later and all(_is_newer(run.lock, self._lock, name) for name in dragged)
        needed = [*fix.requirements, *map(str, pins_from(run.lock, dragged))]
        return replace(
            fix,
            requirements=tuple(each.replace("==", ">=") if is_open else each for each in needed),
            diff=self._baseline.own_lines.diff_to(run.script) if run.script != script else None,
            verified_on=Verification(run.id, run.device, self._source),
        )


def _is_newer(lock: Lock, than: Lock, subject: str) -> bool:
    return Version(version_in(lock, subject)) > Version(version_in(than, subject))
