"""Looks for a patch in traced runs, through up to three mistakes in a row. The verifier confirms what it finds."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from app.domain.advice import Advice
from app.domain.evidence import Evidence
from app.domain.failure import Failure
from app.domain.observed import Ending
from app.domain.program import Program, Start
from app.domain.run import Device, Purpose, Run
from app.source.edits import edited
from app.source.places import OwnLines
from app.source.tracebacks import failing_line, fails_on_import, script_lines
from workers.investigation.baseline import Baseline
from workers.investigation.fixes.candidates import Candidate
from workers.investigation.gpu.devices import diagnosis_in
from workers.investigation.patches.evidence import evidence_in
from workers.investigation.patches.honesty import hides_the_failure
from workers.investigation.patches.records import Account, account_in
from workers.investigation.patches.scene import Scene, scene_of
from workers.investigation.patches.steps import Step, recipes_for, steps_from
from workers.investigation.running.runner import Runner
from workers.investigation.running.trials import Experiment
from workers.investigation.symptoms.raises import Raises
from workers.investigation.symptoms.symptom import Presence, ended_well, origins_of

MAX_MISTAKES = 3

_MAX_STEPS = 8
_MAX_RUNS = 24
_MAX_BRANCHES = 2
_SECONDS = 20
_SLOWER_WHEN_TRACED = 4


@dataclass(frozen=True)
class _State:
    """A script after some steps, whose summaries have the reporter's line numbers, and its traced run."""

    run: Run
    own_lines: OwnLines
    steps: tuple[Step, ...] = ()

    @cached_property
    def account(self) -> Account:
        return account_in(self.run) or Account()

    @cached_property
    def scene(self) -> Scene | None:
        return scene_of(self.run, lambda line: self.own_lines.number(line) > 0)

    @property
    def failure(self) -> Failure | None:
        """For a run that ended well, the warning that its scene is of."""
        if ended_well(self.run):
            return Failure("UserWarning", "") if self.scene else None
        return self.run.failures[0] if self.run.ending is Ending.FAILED and self.run.failures else None

    @property
    def place(self) -> tuple[int, ...]:
        return origins_of(self.run, script_lines(self.failure))


class Mender:
    """One for a baseline. Each of its runs is made when it is first needed, and forked where that can be done."""

    def __init__(self, runner: Runner, baseline: Baseline, advise: Callable[[Failure], Advice]) -> None:
        self._runner = runner
        self._baseline = baseline
        self._advise = advise
        self._runs_left = _MAX_RUNS

    @property
    def evidence(self) -> Evidence | None:
        start = self._start
        return evidence_in(start.scene, start.own_lines.number) if start and start.scene else None

    @property
    def has_ideas(self) -> bool:
        """Whether there is something to try, and all of it takes the failure for a plain mistake."""
        steps = self._steps(self._start) if self._start else []
        return bool(steps) and not any(step.recipe and step.recipe.adapts for step in steps)

    @cached_property
    def patches(self) -> list[Candidate]:
        """The first that a traced run bears out, and then one that would mean something else, if there is one."""
        found = self._mend(self._start) if self._start else None
        if not self._start or not found:
            return []
        step, *later = found.steps
        rivals = {step.recipe.rival: step.known_issue} if step.recipe and step.recipe.rival and not later else {}
        others = (self._after(self._start, step) for step in self._steps(self._start, rivals))
        return [_candidate(each) for each in (found, *islice(filter(self._is_cured, others), 1))]

    def propose(self, baseline: Baseline) -> list[Candidate]:
        return self.patches

    @cached_property
    def _start(self) -> _State | None:
        baseline = self._baseline
        if not can_be_mended(baseline):
            return None
        state = self._traced(baseline.experiment.program)
        return state if baseline.judge(state.run) is Presence.PRESENT else None

    def _mend(self, state: _State) -> _State | None:
        """One edit that does it all is preferred to any two, as the second may only make up for the first."""
        further = []
        for step in self._steps(state):
            if not self._may_follow(step, state):
                continue
            if self._runs_left <= 0:
                return None
            after = self._after(state, step)
            if self._is_cured(after):
                return after
            if len(after.steps) < MAX_MISTAKES and _got_further(after, state):
                further.append(after)
        further.sort(key=lambda after: after.place == state.place and after.account.layers == state.account.layers)
        return next(filter(None, map(self._mend, further[:_MAX_BRANCHES])), None)

    def _may_follow(self, step: Step, state: _State) -> bool:
        """With made-up data, only the reported error is known to be the reporter's, and what its own patch uncovers."""
        earlier = state.steps[-1].recipe if state.steps else None
        is_the_same = not state.steps or step.recipe is earlier or bool(earlier and earlier.uncovers)
        return is_the_same or not self._baseline.has_made_up_data

    def _steps(self, state: _State, recipes: dict[str, str | None] | None = None) -> list[Step]:
        failure, scene, script = state.failure, state.scene, state.run.script
        if not failure or (scene and scene.is_the_reporters_own_check):
            return []
        moves = diagnosis_in(state.run) if recipes is None else None
        steps = [Step(patch.summary, patch.script) for patch in (moves.patches if moves else ())]
        if scene and recipes is None:
            recipes = recipes_for(failure.type, self._advise(failure) if failure.message else Advice())
        steps += steps_from(recipes, scene) if scene and recipes else ()
        distinct = {step.script: step for step in reversed(steps) if step.script != script}
        honest = (each for each in steps if distinct.get(each.script) is each)
        return list(islice((each for each in honest if not hides_the_failure(script, each.script)), _MAX_STEPS))

    def _after(self, state: _State, step: Step) -> _State:
        self._runs_left -= 1
        said = replace(step, summary=state.own_lines.in_sentence(step.summary))
        return replace(self._traced(edited(state.run.program, step.script)), steps=(*state.steps, said))

    def _traced(self, program: Program) -> _State:
        baseline, program = self._baseline, replace(program, start=Start.TRACED)
        # Only the simulation knows where each tensor was made.
        device = Device.SIMULATED_CUDA if baseline.run.device is Device.CUDA else baseline.experiment.device
        seconds = min(self._runner.settings.run_seconds, _SECONDS + _SLOWER_WHEN_TRACED * round(baseline.run.seconds))
        experiment = Experiment(program, baseline.symptom, seconds, device, forked=True)
        run = self._runner.run(experiment, baseline.run.lock, Purpose.INSPECT)
        return _State(run, OwnLines(program, baseline.script))

    def _is_cured(self, state: _State) -> bool:
        """A script that now trains for longer than a traced run may is left to the verifier."""
        run, start = state.run, self._start
        if run.ending is Ending.TIMED_OUT and not run.failures:
            return True
        if not start or not self._baseline.symptom.is_cured(run) or (state.scene and not _broadcasts(start.run)):
            return False
        failed = origins_of(start.run, [each.statement.line for each in (start.scene.calls if start.scene else ())])
        return set(filter(None, failed)) <= set(origins_of(run, _with_continuations(state)))


def can_be_mended(baseline: Baseline) -> bool:
    """Whether an error ends the script at one of its own lines, and is not one that the script raises itself."""
    run, symptom = baseline.run, baseline.symptom
    if not isinstance(symptom, Raises) or symptom.caught or run.start is Start.TESTS or not script_lines(run.failure):
        return False
    return not (fails_on_import(run.script, run.failure) or own_check_in(run))


def own_check_in(run: Run) -> str | None:
    """`raise` or `assert`, where such a statement of the script ended the run."""
    word = failing_line(run.script, run.failure).replace("(", " ").partition(" ")[0]
    is_innermost = run.failure and script_lines(replace(run.failure, frames=run.failure.frames[-1:]))
    is_its_error = word == "raise" or (word == "assert" and run.failure and run.failure.type == "AssertionError")
    return word if is_innermost and is_its_error else None


def _got_further(after: _State, before: _State) -> bool:
    is_earlier, recipe = after.account.statements < before.account.statements, after.steps[-1].recipe
    if not after.failure or not before.failure or (is_earlier and not (recipe and recipe.uncovers)):
        return False
    is_later = after.place != before.place or after.account.layers > before.account.layers
    ours, theirs = (each.scene and (each.scene.call.function, each.scene.call.operator) for each in (after, before))
    return is_later or ours != theirs or after.failure.message != before.failure.message


def _broadcasts(run: Run) -> bool:
    return any(each.message.startswith("Using a target size") for each in run.warned)


def _with_continuations(state: _State) -> list[int]:
    """An edit that spreads a statement over several lines leaves its origin with any one of them."""
    return [line + more for line in state.account.ran for more in range(2)]


def _candidate(state: _State) -> Candidate:
    first, *others = (step.summary for step in state.steps)
    summary = ". Then ".join([first, *(each[0].lower() + each[1:] for each in others)])
    return Candidate(summary, script=state.run.script, known_issue=state.steps[0].known_issue, replaces_advice=True)
