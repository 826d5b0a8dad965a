"""Finds out whether a program gives the same outcome each time."""

from dataclasses import dataclass

from app.domain.environment import Lock
from app.domain.observed import Ending
from app.domain.run import Purpose, Run
from workers.investigation.running.chance import depends_on_chance, is_about_form_alone
from workers.investigation.running.runner import Runner
from workers.investigation.running.trials import Experiment, Trial
from workers.investigation.symptoms.symptom import Presence

_MAX_RUNS = 10
_SECONDS_FOR_REPEATS = 15


@dataclass(frozen=True)
class Repeats:
    """How often the symptom was there in the environment of `run`."""

    run: Run
    present: int
    absent: int
    total: int

    @property
    def is_flaky(self) -> bool:
        return bool(self.present and self.absent)


def likely_repeats(experiment: Experiment, lock: Lock) -> list[Trial]:
    count = _MAX_RUNS - 1 if depends_on_chance(experiment.program.script) else 1
    return [Trial(experiment, lock, Purpose.REPEAT, repeat=number + 1) for number in range(count)]


def repeat(runner: Runner, experiment: Experiment, first: Run, *, is_in_doubt: bool = False) -> Repeats:
    """Repeat once; more when the script draws on chance, or its outcome changes or has changed."""

    def judged(repeats: range) -> list[Presence]:
        runs = runner.run_all([Trial(experiment, first.lock, Purpose.REPEAT, repeat=each) for each in repeats])
        return [experiment.symptom.judge(run) for run in runs if run.ending is not Ending.OVER_BUDGET]

    affordable = int(_SECONDS_FOR_REPEATS / max(first.seconds, 0.1))
    likely = 1 if is_about_form_alone(first) else len(likely_repeats(experiment, first.lock))
    wanted = max(1, min(affordable, likely))
    seen = [experiment.symptom.judge(first), *judged(range(1, wanted + 1))]
    if is_in_doubt or len(set(seen)) > 1:
        seen += judged(range(wanted + 1, _MAX_RUNS))
    return Repeats(first, seen.count(Presence.PRESENT), seen.count(Presence.ABSENT), len(seen))
