"""Reproduces a post: its scripts in turn, each in the ways that its words allow, and else a probe."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import islice

from app.domain.case import Case
from app.domain.findings import Verdict
from app.domain.observed import Ending
from app.domain.program import Start
from app.domain.reading import Kind, Script
from app.domain.run import Device, Purpose, Run
from app.domain.symptom import SymptomKind
from app.replies import departures, installs, lacks, verdicts
from app.replies.phrases import PYTHON, release_name
from app.source.parsing import is_python_2
from app.source.tracebacks import script_lines
from workers.investigation.bisect.variations import version_in
from workers.investigation.complete.completion import complete
from workers.investigation.complete.guesses import allowing_for_guesses
from workers.investigation.complete.layout import lacking_arguments
from workers.investigation.gpu.devices import device_for, names_a_card
from workers.investigation.reproduce.adaptations import (
    awaiting,
    raising_again,
    repeating,
    with_folder,
    without_statements,
)
from workers.investigation.reproduce.experiments import Plan, first_plan, further_plans
from workers.investigation.reproduce.obstacles import missing_folder
from workers.investigation.reproduce.probing import attempt_probe
from workers.investigation.reproduce.reproducer import Reproducer
from workers.investigation.reproduce.reproduction import Reproduction
from workers.investigation.running.runner import Runner
from workers.investigation.running.trials import Experiment
from workers.investigation.symptoms.raises import Raises
from workers.investigation.symptoms.slow import MIN_SECONDS, Slow
from workers.investigation.symptoms.statements import statements_of
from workers.investigation.symptoms.symptom import Presence, origins_of

_MAX_SCRIPTS = 3
_MAX_FOLDERS = 3
_MAX_HANDLERS = 4
_MAX_ROUNDS_OF_LOOPING = 3
_SECONDS_TO_AIM_FOR = 0.1
_MAX_LOOPS = 10**6


def reproduce(runner: Runner, case: Case) -> Reproduction:
    reproducer = Reproducer(runner, case)
    result = _best_attempt(runner, reproducer, case)
    if result.verdict not in (Verdict.NOT_REPRODUCED, Verdict.DIFFERENT_FAILURE) or not result.baseline:
        return replace(result, notes=(*result.departures, *result.notes))
    # Any of these may be why the symptom did not show, so they belong to the verdict.
    stated, lock = case.reading.environment, result.baseline.run.lock
    unstated = [name for name in result.baseline.suspects if name != PYTHON and not reproducer.packages.mentions(name)]
    assumed = [release_name(name, version_in(lock, name)) for name in (*unstated, *[PYTHON] * (not stated.python))]
    differences = departures.set_up_differs(stated.system, assumed)
    return replace(result, reason=" ".join([result.reason, *differences, *result.departures]))


def _best_attempt(runner: Runner, reproducer: Reproducer, case: Case) -> Reproduction:
    reading = case.reading
    if reading.kind is Kind.QUESTION:
        return Reproduction(Verdict.NOT_ATTEMPTED, verdicts.QUESTION)
    attempts: list[Reproduction] = []
    for script in reading.scripts[:_MAX_SCRIPTS]:
        # With nothing to recognise the symptom by, a later script may be a workaround or somebody else's.
        if not attempts or reading.failure or reading.warning or (reading.complaint and script.claims):
            attempts.append(_attempt_script(runner, reproducer, case, script))
            if attempts[-1].verdict is Verdict.REPRODUCED:
                return attempts[-1]
    if whole := next((attempt for attempt in attempts if not attempt.fragment), None):
        return whole if not attempts[0].fragment or whole.verdict is not Verdict.NOT_REPRODUCED else attempts[0]
    probed = attempt_probe(runner, case, reproducer)
    if probed and (not attempts or probed.verdict is Verdict.REPRODUCED):
        return replace(probed, notes=(*(each.reason for each in attempts[:1]), *probed.notes))
    lacking = installs.NOT_PIPS if reading.complaint is SymptomKind.INSTALL else verdicts.NO_SCRIPT
    return attempts[0] if attempts else Reproduction(Verdict.NEEDS_INFO, lacking)


def _attempt_script(runner: Runner, reproducer: Reproducer, case: Case, script: Script) -> Reproduction:
    reading = case.reading
    if paths := lacking_arguments(script, reading):
        return Reproduction(Verdict.NEEDS_INFO, lacks.arguments(paths), fragment=True)
    draft = complete(runner, reproducer, case, script)
    if is_python_2(draft.program.script):
        return Reproduction(Verdict.NEEDS_INFO, verdicts.PYTHON_2)
    program, repairs = draft.program, draft.repairs
    device = device_for(program.script, runner.lab)
    if not (reading.failure and reading.failure.type == "SyntaxError"):
        program, awaits = awaiting(program)
        repairs += awaits

    def attempt(plan: Plan, device: Device = device) -> Reproduction:
        result = reproducer.attempt(Experiment(plan.program, plan.symptom, device=device))
        return replace(
            result,
            repairs=(*repairs, *plan.repairs),
            notes=(*draft.notes, *result.notes),
            baseline=result.baseline and replace(result.baseline, script=script, has_made_up_data=bool(draft.invented)),
        )

    plan = first_plan(program, script, reading)
    result = attempt(plan)
    for _ in range(_MAX_FOLDERS):
        # With nothing reported, the missing folder may be the very problem.
        stopped = result.verdict is Verdict.NEEDS_INFO and plan.symptom != Raises() and result.baseline
        if stopped and (folder := missing_folder(stopped.run)):
            made, repaired = with_folder(plan.program, folder)
            again = attempt(further := Plan(made, plan.symptom, plan.repairs + repaired))
            if again.baseline and not _fails_on_an_added_line(again.baseline.run):
                plan, result = further, again
    if device is not Device.CPU and result.verdict is Verdict.DIFFERENT_FAILURE and not names_a_card(program.script):
        # The script uses a card where there is one, and the reporter may have had none.
        result = min(result, attempt(plan, Device.CPU), key=lambda each: each.verdict is not Verdict.REPRODUCED)
    result = _long_enough_to_time(plan, result, attempt)
    if result.verdict is not Verdict.REPRODUCED:
        others = map(attempt, further_plans(plan, result, program, script, reading))
        result = next((each for each in others if each.verdict is Verdict.REPRODUCED), result)
    result = allowing_for_guesses(result, draft, reading)
    return _raised_not_printed(runner, _without_other_errors(runner, result))


def _fails_on_an_added_line(run: Run) -> bool:
    return origins_of(run, script_lines(run.failure)) == (0,)


def _long_enough_to_time(plan: Plan, result: Reproduction, attempt: Callable[[Plan], Reproduction]) -> Reproduction:
    """Loop a power of ten times over code that is too quick."""
    times = 1
    for _ in range(_MAX_ROUNDS_OF_LOOPING):
        slow = result.baseline and result.baseline.symptom
        if not isinstance(slow, Slow) or slow.seconds is None or slow.seconds >= MIN_SECONDS:
            break
        times = min(
            _MAX_LOOPS, times * 10 ** min(4, math.ceil(math.log10(_SECONDS_TO_AIM_FOR / max(slow.seconds, 1e-6))))
        )
        looped, repairs = repeating(plan.program, slow.timed, times)
        if repairs:
            result = attempt(Plan(looped, Slow(slow.timed), plan.repairs + repairs))
    return result


def _raised_not_printed(runner: Runner, result: Reproduction) -> Reproduction:
    """A handler that prints the reported error would hide any other too, and so pass for a fix."""
    baseline = result.baseline
    if not baseline or not isinstance(symptom := baseline.symptom, Raises) or not symptom.caught:
        return result
    for program, repairs in islice(raising_again(baseline.experiment.program), _MAX_HANDLERS):
        experiment = replace(baseline.experiment, program=program, symptom=Raises(symptom.reported))
        run = runner.run(experiment, baseline.run.lock, Purpose.REPRODUCE)
        if run.ending is Ending.FAILED and experiment.symptom.judge(run) is Presence.PRESENT:
            raised = replace(baseline, experiment=experiment, run=run).judged_by(Raises(symptom.reported).as_in(run))
            return replace(result, baseline=raised, repairs=result.repairs + repairs)
    return result


def _without_other_errors(runner: Runner, result: Reproduction) -> Reproduction:
    """A session goes on after errors, but no fix could make one with a stray error run to the end."""
    baseline = result.baseline
    if result.verdict is not Verdict.REPRODUCED or not baseline or baseline.run.start is not Start.SESSION:
        return result
    about = set(map(baseline.run.program.origin_of, baseline.symptom.lines(baseline.run)))
    stray = [each.origin for each in statements_of(baseline.run) if each.failure and about.isdisjoint(each.origins)]
    if not stray:
        return result
    program, repairs = without_statements(baseline.experiment.program, stray)
    experiment = replace(baseline.experiment, program=program)
    run = runner.run(experiment, baseline.run.lock, Purpose.REPRODUCE)
    if baseline.judge(run) is not Presence.PRESENT:
        return result
    return replace(result, baseline=replace(baseline, experiment=experiment, run=run), repairs=result.repairs + repairs)
