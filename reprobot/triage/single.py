"""One report from the command line. It has no duplicates and shares no worker, so it needs no database."""

import secrets
import threading
import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

from app.catalog import KnownIssue
from app.domain.failure import Failure
from app.domain.findings import Findings
from app.domain.run import Run
from app.jobs.retries import cause_of, doubled, final_error
from app.settings import Settings
from app.store.records import Recognition, Report, Status, Submission
from app.store.text import with_storable_text
from app.triage.conversation import case_of, wants_run
from app.triage.recognition import admit_first, failure_to_match, first_findings, recognise
from reprobot.triage.forked_matcher import ForkedMatcher

if TYPE_CHECKING:
    from workers.investigation import Investigator


class SingleReport:
    """Gives the report that an empty database would, and serves as its investigation's journal.

    The report is matched only when it is read, so that no run waits for the encoder.
    """

    _report: Report

    def __init__(self, settings: Settings, known_issues: Sequence[KnownIssue]) -> None:
        self._settings = settings
        self._matcher = ForkedMatcher(settings, known_issues)
        self._matched: tuple[Failure | None, Recognition] = None, Recognition()
        self._group = secrets.token_hex(8)
        self._lock = threading.Lock()

    def submit(self, submission: Submission) -> Report:
        admitted, now = admit_first(submission), datetime.now(UTC)
        case = case_of(self._matcher, [admitted], first_day=now.date(), today=now.date(), trusted=True)
        case, findings = with_storable_text(case), first_findings(case, run=wants_run([admitted]))
        status, finished_at = (Status.DONE, now) if findings.verdict else (Status.QUEUED, None)
        self._report = Report(
            secrets.token_hex(16), None, status, None, 1, 1, now, finished_at, case, Recognition(), findings, ()
        )
        failure = failure_to_match(case.reading, findings, case.project)
        if failure and not status.ended and self._matcher.begin(failure, case.reading.environment):
            # Whoever reads the report first would otherwise only wait for the other process.
            _ = self._investigator
        return self._report

    def latest(self, _report: Report) -> Report:
        with self._lock:
            report = self._report
            about = report.case.reading, report.findings, report.case.project
            if (failure := failure_to_match(*about)) != self._matched[0]:
                self._matched = failure, with_storable_text(recognise(self._matcher, *about))
            recognition = self._matched[1]
        return replace(report, recognition=recognition, group=self._group if recognition.fingerprint else None)

    def finished(self, report: Report) -> Report:
        if not self._report.status.ended:
            self._change(status=Status.RUNNING)
            error = self._investigate()
            self._change(status=Status.FAILED if error else Status.DONE, error=error, finished_at=datetime.now(UTC))
        return self.latest(report)

    def close(self) -> None:
        self._matcher.close()

    def runs(self) -> Sequence[Run]:
        return self._report.runs

    def record(self, run: Run) -> None:
        self._change(runs=(*(each for each in self.runs() if each.id != run.id), with_storable_text(run)))

    def publish(self, findings: Findings) -> None:
        self._change(findings=with_storable_text(findings))

    def _change(self, **changes: Any) -> None:
        self._report = replace(self._report, sequence=self._report.sequence + 1, **changes)

    def _investigate(self) -> str | None:
        """Return the error, if every attempt ends in one."""
        investigator = self._investigator
        from workers.investigation.running.lookups import LookupsInMemory

        lookups, attempts = LookupsInMemory(), 0
        while True:
            try:
                self.publish(investigator.investigate(self._report.case, self, lookups=lookups))
                return None
            except Exception as fault:
                attempts += 1
                if error := final_error(self._settings, cause_of(fault), attempts):
                    return error
            time.sleep(doubled(self._settings.retry_seconds, attempts - 1))

    @cached_property
    def _investigator(self) -> "Investigator":
        from workers.gpus import find_cards
        from workers.lab.sandbox_lab import SandboxLab

        lab = SandboxLab(self._settings)
        lab.check_meanwhile()
        from workers.investigation import Investigator

        return Investigator(self._settings, self._matcher.advise, find_cards(self._settings), lab)
