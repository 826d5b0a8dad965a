"""Whether a reproduction holds when it is run again."""

from app.domain.findings import Verdict
from workers.investigation.bisect.culprits import SHARE_FOR_SEARCH
from workers.investigation.reproduce.reproduction import Reproduction
from workers.investigation.running.chance import depends_on_chance
from workers.investigation.running.flakiness import Repeats, repeat
from workers.investigation.running.runner import Runner
from workers.investigation.symptoms.raises import Raises


def flakiness_of(runner: Runner, reproduction: Reproduction) -> Repeats | None:
    """None unless the symptom comes and goes. A script that draws on chance may also have passed by luck."""
    baseline = reproduction.baseline
    if not baseline or reproduction.probe or baseline.symptom == Raises():
        return None
    lucky = reproduction.verdict is Verdict.NOT_REPRODUCED and depends_on_chance(baseline.run.script)
    if reproduction.verdict is not Verdict.REPRODUCED and not lucky:
        return None
    with runner.budget(SHARE_FOR_SEARCH):
        repeats = repeat(runner, baseline.experiment, baseline.run)
    return repeats if repeats.is_flaky else None
