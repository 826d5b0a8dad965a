"""The service's own use cases, on a database that lasts as long as the command."""

import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from app.access.callers import Caller
from app.catalog import KnownIssue
from app.jobs.attempts import next_due
from app.jobs.dispatching import sweep
from app.matching import Matcher
from app.reports.lifecycle import submit
from app.reports.queries import get_progress, get_report
from app.service import Service
from app.settings import Settings
from app.store.database import Database
from app.store.records import Report, Submission
from workers.gpus import find_cards
from workers.tasks.embedded import EmbeddedDispatcher
from workers.tasks.runner import JobRunner

_OPERATOR = Caller("command line", trusted=True, maintainer=True)
_BACK_OFF_POLL_SECONDS = 0.1


class ThrowawayService:
    def __init__(self, service: Service, *, run: bool) -> None:
        self.service = service
        self._runner = JobRunner(service, slice_seconds=None, cards=find_cards(service.settings) if run else None)

    def submit(self, submission: Submission) -> Report:
        return submit(self.service, submission, _OPERATOR).report

    def latest(self, report: Report) -> Report:
        return get_report(self.service, report.id)

    def finished(self, report: Report) -> Report:
        """The job runs on this thread, so that Ctrl-C reaches the investigation."""
        if report.status.ended:
            return report
        while not get_progress(self.service, report.id).status.ended:
            if job_id := next_due(self.service):
                self._runner.run(job_id)
            else:
                # A command that was interrupted has left its job held.
                sweep(self.service)
                time.sleep(_BACK_OFF_POLL_SECONDS)
        return self.latest(report)


@contextmanager
def throwaway_service(
    settings: Settings, known_issues: Sequence[KnownIssue], *, run: bool
) -> Iterator[ThrowawayService]:
    with (
        tempfile.TemporaryDirectory(prefix="reprobot-") as folder,
        _service_in(Path(folder), settings, known_issues, durable=False) as service,
    ):
        service.database.create_tables()
        yield ThrowawayService(service, run=run)


@contextmanager
def private_service(settings: Settings, known_issues: Sequence[KnownIssue], folder: Path) -> Iterator[ThrowawayService]:
    """With its database in that folder, where the next command finds it."""
    with _service_in(folder, settings, known_issues, durable=True) as service:
        service.database.migrate()
        yield ThrowawayService(service, run=True)


@contextmanager
def _service_in(folder: Path, settings: Settings, issues: Sequence[KnownIssue], *, durable: bool) -> Iterator[Service]:
    private = settings.model_copy(update={"data_dir": folder, "database_url": None, "broker_url": None})
    with closing(Database(private, durable=durable)) as database:
        yield Service(private, database, Matcher(private, issues), EmbeddedDispatcher())
