"""What a search of releases adds to a reproduction."""

from dataclasses import dataclass, field

from app.domain.findings import OutputChange, Timing, Verdict
from workers.investigation.baseline import Baseline
from workers.investigation.bisect.culprits import Culprit, Culprits
from workers.investigation.symptoms.symptom import Symptom


@dataclass(frozen=True)
class Conclusion:
    """`baseline` has the symptom as it is known now. `changed` has the two runs behind the first of `changes`.

    `moves` has the runs behind each of them, with the symptom that tells those apart.
    """

    verdict: Verdict
    reason: str
    baseline: Baseline
    culprits: Culprits = field(default_factory=Culprits)
    notes: tuple[str, ...] = ()
    changes: tuple[OutputChange, ...] = ()
    timings: tuple[Timing, ...] = ()
    changed: Culprit | None = None
    moves: tuple[tuple[Culprit, Symptom], ...] = ()
