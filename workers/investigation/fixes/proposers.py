"""Everything that may propose a fix for one report."""

from app.domain.advice import Advice
from app.domain.findings import Findings
from app.domain.reading import Reading
from app.matching.symptoms import stand_in_for
from app.triage.own_names import in_own_names
from workers.investigation.baseline import Baseline
from workers.investigation.bisect.conclusion import Conclusion
from workers.investigation.fixes.candidates import Proposer
from workers.investigation.fixes.catalog import KnownRemedies, RewritesForTheError
from workers.investigation.fixes.moves import MovedName
from workers.investigation.fixes.versions import GoodReleases
from workers.investigation.fixes.warning_advice import WarningAdvice
from workers.investigation.running.lookups import Advise
from workers.investigation.symptoms.symptom import Presence
from workers.investigation.symptoms.warns import Warns


def advice_on(baseline: Baseline, advise: Advise, reading: Reading, so_far: Findings) -> Advice:
    failure = stand_in_for(reading, so_far) or reading.failure or baseline.run.failure
    return in_own_names(advise(failure, reading.environment), reading) if failure else Advice()


def proposers_for(
    conclusion: Conclusion,
    patches: Proposer | None,
    moved: MovedName,
    advise: Advise,
    reading: Reading,
    so_far: Findings,
) -> list[Proposer]:
    baseline = conclusion.baseline
    later = [run for run in conclusion.culprits.runs if baseline.judge(run) is Presence.ALTERED and run.failures]
    errors = dict.fromkeys(run.failures[0] for run in later[:1] if isinstance(baseline.symptom, Warns))
    return [
        GoodReleases(conclusion.culprits),
        *filter(None, [patches]),
        KnownRemedies(advice_on(baseline, advise, reading, so_far)),
        RewritesForTheError([advise(error, reading.environment) for error in errors]),
        WarningAdvice(),
        moved,
    ]
