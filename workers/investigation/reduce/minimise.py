"""Finds the least of a script that shows its symptom: in forked runs where they pay, and then in fresh ones."""

import ast
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace

from app.domain.environment import Lock
from app.domain.observed import Ending
from app.domain.program import Program
from app.domain.run import Device, Purpose, Run
from app.replies import verdicts
from app.source.parsing import parse
from workers.investigation.bisect.changes import Unchanged
from workers.investigation.bisect.conclusion import Conclusion
from workers.investigation.reduce.reduction import MAX_STATEMENTS, Reduction, StillShows, is_import, size
from workers.investigation.running.runner import Runner
from workers.investigation.running.trials import Experiment, Trial
from workers.investigation.symptoms.prints import Prints
from workers.investigation.symptoms.slow import Slow
from workers.investigation.symptoms.symptom import Presence

_MAX_RUNS = 50
_MAX_SECONDS = 90
# With fewer statements to try, forks do not earn the fresh run that has to confirm them.
_MIN_STATEMENTS_FOR_FORKS = 6
# Forked runs leave this much of the report's budget to fresh ones.
_SHARE_LEFT = 0.1
_RUNS_LEFT = 6


def minimal_program(runner: Runner, conclusion: Conclusion) -> Program:
    """The result also still passes on a boundary's good side: without its set-up, a script can fail anywhere."""
    baseline, bad = conclusion.baseline, conclusion.baseline.run
    symptom = baseline.symptom.exactly_as_in(bad)
    good = next((culprit.good for culprit in conclusion.culprits.found.values()), None)
    if not good and conclusion.changed:
        symptom, good = Unchanged.since(baseline), conclusion.changed.good
    sides = [(bad.lock, Presence.PRESENT), *([(good.lock, Presence.ABSENT)] if good else [])]
    # Dropping a statement can make a loop endless.
    longest = max((run.seconds for run in (bad, good) if run and run.ending is not Ending.TIMED_OUT), default=0)
    seconds = min(runner.settings.run_seconds, 10 + 5 * round(longest))
    whole = Experiment(baseline.experiment.program, symptom, seconds, baseline.experiment.device)

    # A fork's times are not a fresh run's, and a run that hangs takes its warm process with it.
    is_timed = isinstance(symptom, Slow) or bad.ending is Ending.TIMED_OUT
    forks = None if is_timed or bad.device is Device.CUDA else _Forks(runner, replace(whole, forked=True), sides, bad)
    # A call that wrongly does nothing can go without changing the output, and only a good side would show the loss.
    cautious = not good and isinstance(symptom, Prints | Slow)
    fresh = _Runs(runner, whole, sides, bad)
    return minimise(whole.program, symptom.lines(bad), fresh.still_shows, cautious=cautious, forks=forks)


def why_not_minimal(program: Program) -> str | None:
    """A note for a script that is beyond what can be cut down."""
    if not (tree := parse(program.script)):
        return verdicts.not_minimised()
    return verdicts.not_minimised(MAX_STATEMENTS) if size(tree) > MAX_STATEMENTS else None


def minimise(
    program: Program,
    lines: list[int],
    still_shows: StillShows,
    *,
    cautious: bool = False,
    forks: "_Forks | None" = None,
) -> Program:
    """The shortest program that `still_shows` was seen to hold for.

    If `cautious`, only what follows the last of `lines` goes.
    """
    reduction = Reduction(program, lines, still_shows)
    with suppress(RecursionError):
        if cautious:
            if lines:
                reduction.drop_after(max(lines))
            return reduction.best
        only_imports_are_left = False
        if forks and reduction.count(_is_not_import) >= _MIN_STATEMENTS_FOR_FORKS:
            # A warm process has done the imports, so a fork cannot tell whether one is needed.
            draft = Reduction(program, lines, forks.still_shows)
            draft.reduce(_is_not_import)
            confirmed = Reduction(draft.best, draft.lines, still_shows)
            if confirmed.drop_unused_imports() or draft.best == program or still_shows(draft.best):
                reduction, only_imports_are_left = confirmed, forks.can_be_believed()
        reduction.reduce(is_import if only_imports_are_left else lambda _: True)
        reduction.trim_imports()
    return reduction.best


def _is_not_import(node: ast.AST) -> bool:
    return not is_import(node)


class _Runs:
    """Runs candidates on each side, within an allowance. `whole` is the experiment on the uncut program."""

    def __init__(self, runner: Runner, whole: Experiment, sides: Sequence[tuple[Lock, Presence]], bad: Run) -> None:
        self._runner = runner
        self._whole = whole
        self._sides = sides
        self._bad = bad
        self._counted: list[Run] = []

    def still_shows(self, program: Program) -> bool | None:
        if len(self._counted) >= _MAX_RUNS or sum(run.seconds for run in self._counted) > _MAX_SECONDS:
            return None
        return self._shows(program, self._counted)

    def _shows(self, program: Program, runs: list[Run], repeat: int = 0) -> bool | None:
        experiment, bad = replace(self._whole, program=program), self._bad
        left = max(_SHARE_LEFT, _RUNS_LEFT / self._runner.settings.budget_runs)
        trials = [Trial(experiment, lock, Purpose.MINIMISE, repeat=repeat) for lock, _ in self._sides]
        with self._runner.expecting(trials[1:], surely=False):
            for trial, (lock, wanted) in zip(trials, self._sides, strict=True):
                with self._runner.budget(1 - left) if experiment.forked else nullcontext():
                    [run] = self._runner.run_all([trial])
                runs.append(run)
                if run.ending is Ending.OVER_BUDGET:
                    return None
                has_new_failure = run.failures and not bad.failures and lock == bad.lock
                if experiment.symptom.judge(run) is not wanted or has_new_failure:
                    return False
        return True


class _Forks(_Runs):
    """A candidate may fail only because it was forked, so a program known to show the symptom is the control."""

    _shown: Program | None = None
    _controls = 0
    _doubted = False
    _misled = False

    def still_shows(self, program: Program) -> bool | None:
        shows = super().still_shows(program)
        if shows:
            self._shown, self._doubted = program, False
        elif shows is False:
            self._doubted = True
            if not self._shown and not self.can_be_believed():
                return None
        elif self._counted and self._counted[-1].ending is Ending.OVER_BUDGET:
            self._misled = True
        return shows

    def can_be_believed(self) -> bool:
        """Whether the refusals so far are the candidates' own, and the report's budget did not end the search."""
        if self._doubted and not self._misled:
            self._controls += 1
            self._shown, self._doubted = self._shown or self._whole.program, False
            self._misled = not self._shows(self._shown, [], self._controls)
        return not self._misled
