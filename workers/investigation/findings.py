"""An investigation's findings so far, published whenever they grow."""

import logging
from dataclasses import replace
from typing import Any

from app.domain.case import Case
from app.domain.findings import Boundary, Findings, ScriptSource, Verdict
from app.domain.program import Program
from app.replies import verdicts
from app.replies.phrases import PYTHON, versions_of
from workers.investigation.baseline import Baseline
from workers.investigation.bisect.conclusion import Conclusion
from workers.investigation.reduce.export import export, standalone
from workers.investigation.reduce.minimise import why_not_minimal
from workers.investigation.reproduce.reproduction import Reproduction
from workers.investigation.running.flakiness import Repeats
from workers.investigation.running.runner import Runner
from workers.investigation.symptoms.symptom import origins_of

_log = logging.getLogger(__name__)


class Progress:
    def __init__(self, runner: Runner, case: Case) -> None:
        self.findings = Findings()
        self._runner = runner
        self._case = case

    def update(self, **changes: Any) -> None:
        new = [name for name, value in changes.items() if value != getattr(self.findings, name)]
        self.findings = replace(self.findings, **changes)
        self._runner.publish(self.findings)
        if new:
            _log.debug("Published: %s", " ".join(new))

    def note(self, *notes: str | None) -> None:
        if any(notes):
            self.update(notes=tuple(dict.fromkeys((*self.findings.notes, *filter(None, notes)))))

    def reproduced(self, reproduction: Reproduction) -> None:
        source = ScriptSource.PROBE if reproduction.probe else ScriptSource.REPORTER
        self.findings = Findings(notes=reproduction.notes, script_source=source, repairs=reproduction.repairs)
        # A probe, a time or a timeout means nothing until other releases are seen.
        waits = reproduction.undecided or (reproduction.probe and reproduction.verdict is Verdict.REPRODUCED)
        rests_on = self._resting_on(reproduction.baseline, reproduction.verdict) if reproduction.baseline else {}
        self.update(verdict=None if waits else reproduction.verdict, reason=reproduction.reason, **rests_on)

    def found(self, boundaries: tuple[Boundary, ...]) -> None:
        """Without a verdict, a boundary waits for the search's end."""
        if self.findings.verdict is Verdict.REPRODUCED:
            self.update(boundaries=boundaries)

    def concluded(self, conclusion: Conclusion) -> None:
        self.update(
            verdict=conclusion.verdict,
            reason=conclusion.reason,
            notes=(*self.findings.notes, *conclusion.notes),
            boundaries=conclusion.culprits.boundaries,
            changes=conclusion.changes,
            timings=conclusion.timings,
            **self._resting_on(conclusion.baseline, conclusion.verdict),
        )

    def flaky(self, repeats: Repeats, baseline: Baseline) -> None:
        kind, versions = baseline.symptom.summary(baseline.run).kind, versions_of(repeats.run.lock, baseline.suspects)
        reason = verdicts.flaky(kind, repeats.present, repeats.total, versions)
        self.update(verdict=Verdict.INCONCLUSIVE, reason=reason, boundaries=())

    def minimised(self, program: Program, baseline: Baseline) -> None:
        self.note(why_not_minimal(program))
        self.update(minimal_script=_standalone(program, baseline), reproducer=self._reproducer(program, baseline))

    def _resting_on(self, baseline: Baseline, verdict: Verdict) -> dict[str, Any]:
        self._runner.relabel(baseline.experiment)
        run, reproduced = baseline.run, verdict is Verdict.REPRODUCED
        raised = run.failure if reproduced else None
        suspect = next((name for name in baseline.suspects if name != PYTHON), None)
        return {
            "run": run.id,
            "device": run.device,
            "symptom": replace(baseline.symptom.summary(run), package=suspect),
            "failure": baseline.own_lines.in_failure(raised) if raised and not self._case.reading.failure else None,
            "reproducer": self._reproducer(run.program, baseline) if reproduced else None,
        }

    def _reproducer(self, program: Program, baseline: Baseline) -> str | None:
        """None for a build that no pin can name."""
        if baseline.run.lock.has_commit or baseline.is_on_a_nightly:
            return None
        script = _standalone(program, baseline)
        return export(script, baseline.run.lock, baseline.variations.today, self.findings.script_source)


def _standalone(program: Program, baseline: Baseline) -> str:
    run = baseline.run
    echoing = [step.line for step in run.steps if step.echo and step.line in baseline.symptom.lines(run)]
    return standalone(program, origins_of(run, echoing))
