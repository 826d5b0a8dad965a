"""Finds out whether a program gives the same outcome each time."""

import ast
import re
from dataclasses import dataclass

from app.domain.environment import Lock
from app.domain.observed import Ending
from app.domain.run import Purpose, Run
from app.source.parsing import parse
from workers.investigation.running.runner import Runner
from workers.investigation.running.trials import Experiment, Trial
from workers.investigation.symptoms.symptom import Presence

_CHANCE = re.compile(
    r"rand|shuffle|choice|sample|[Tt]hread|multiprocessing|concurrent|(?<![Rr]un)time|uuid|secrets"
    r"|\b(?:frozen)?set\(|hash\(|listdir|glob(?!al)"
)
# A statement that gives a generator a fixed seed, and the words that then leave nothing to chance.
_SEEDED = (
    (r"torch\.manual_seed", r"\btorch\.rand\w*|\bshuffle=True|\brandom_split\b"),
    (r"(?:np|numpy)\.random\.seed", r"\b(?:np|numpy)\.random\.(?![A-Z]|default_rng|seed\((?!\d))\w+"),
    (r"random\.seed", r"(?<![\w.])random\.(?![A-Z]|seed\((?!\d))\w+"),
)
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


def depends_on_chance(script: str) -> bool:
    nodes = ast.walk(tree) if (tree := parse(script)) else ()
    for seeding, settled in _SEEDED:
        if seeded := re.search(rf"(?m)^{seeding}\(\d+\)", script):
            before, after = script[: seeded.start()], script[seeded.start() :]
            script = re.sub(r"(?m)^import random$", "", before) + re.sub(settled, "", after)
    return bool(_CHANCE.search(script)) or any(isinstance(node, ast.Set | ast.SetComp) for node in nodes)


def likely_repeats(experiment: Experiment, lock: Lock) -> list[Trial]:
    count = _MAX_RUNS - 1 if depends_on_chance(experiment.program.script) else 1
    return [Trial(experiment, lock, Purpose.REPEAT, repeat=number + 1) for number in range(count)]


def repeat(runner: Runner, experiment: Experiment, first: Run, *, is_in_doubt: bool = False) -> Repeats:
    """Repeat once; more when the script draws on chance, or its outcome changes or has changed."""

    def judged(repeats: range) -> list[Presence]:
        runs = runner.run_all([Trial(experiment, first.lock, Purpose.REPEAT, repeat=each) for each in repeats])
        return [experiment.symptom.judge(run) for run in runs if run.ending is not Ending.OVER_BUDGET]

    affordable = int(_SECONDS_FOR_REPEATS / max(first.seconds, 0.1))
    wanted = max(1, min(affordable, len(likely_repeats(experiment, first.lock))))
    seen = [experiment.symptom.judge(first), *judged(range(1, wanted + 1))]
    if is_in_doubt or len(set(seen)) > 1:
        seen += judged(range(wanted + 1, _MAX_RUNS))
    return Repeats(first, seen.count(Presence.PRESENT), seen.count(Presence.ABSENT), len(seen))
