"""Everything that can be said about a report."""

from dataclasses import dataclass
from functools import cached_property

from app.domain.advice import Advice
from app.domain.failure import Failure
from app.domain.findings import Findings, Fix, ScriptSource, Verdict
from app.domain.reading import Missing, Reading
from app.domain.run import Run
from app.domain.symptom import SymptomKind, SymptomSummary
from app.intake.reported import symptom_of

_RAISE_NOTHING = (SymptomKind.WRONG_RESULT, SymptomKind.WARNING, SymptomKind.SLOWDOWN, SymptomKind.HANG)


@dataclass(frozen=True)
class Answer:
    """`runs` are oldest first, and `requested_axes` are the names in the matrix that the caller asked for.

    `error` is the service's own fault, when one ended the investigation.
    """

    reading: Reading
    advice: Advice
    findings: Findings
    runs: tuple[Run, ...] = ()
    fixes: tuple[Fix, ...] = ()
    requested_axes: tuple[str, ...] = ()
    ended: bool = True
    error: str | None = None
    is_a_duplicate: bool = False
    has_candidates: bool = False

    @property
    def failure(self) -> Failure | None:
        return self.findings.failure or self.reading.failure

    @cached_property
    def symptom(self) -> SymptomSummary | None:
        return symptom_of(self.reading, self.findings)

    @property
    def raises_nothing(self) -> bool:
        return self.symptom is not None and self.symptom.kind in _RAISE_NOTHING

    @property
    def sought(self) -> SymptomKind | None:
        """The kind of symptom by which the runs were labelled, once the investigation has said so."""
        return self.findings.symptom.kind if self.findings.symptom else None

    @property
    def knows_good(self) -> bool:
        """Whether a run that passed is a good one, and not one that merely ended or printed something else."""
        symptom = self.findings.symptom
        if symptom is None or symptom.kind is not SymptomKind.WRONG_RESULT:
            return symptom is not None or not self.raises_nothing
        is_undecided = self.findings.verdict in (Verdict.INCONCLUSIVE, Verdict.NEEDS_INFO)
        return symptom.expected is not None and not (is_undecided and not self.findings.boundaries)

    @property
    def missing(self) -> tuple[Missing, ...]:
        """A run that raised has supplied the traceback, and a symptom that raises nothing has none.

        A fragment that could be completed needs no other script.
        """
        findings = self.findings
        ran = findings.run and findings.script_source is ScriptSource.REPORTER
        needless = {
            Missing.TRACEBACK: findings.failure or self.raises_nothing,
            Missing.SCRIPT: ran and findings.verdict in (Verdict.REPRODUCED, Verdict.INCONCLUSIVE),
        }
        return tuple(item for item in self.reading.missing if not needless.get(item))

    @property
    def notes(self) -> tuple[str, ...]:
        """What reading and matching set aside or lacked."""
        return self.reading.notes + self.advice.notes
