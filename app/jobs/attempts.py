"""A worker's hold on a job. Every write raises `LeaseLost` once the job is no longer this worker's."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta

from app.access.callers import digest
from app.curation.drafts import draft_from_report
from app.domain.findings import Boundary, Findings
from app.domain.run import Run
from app.jobs.dispatching import announce, retry_or_fail
from app.service import Service
from app.store import jobs, reports
from app.store.records import Job, Queue, Recognition, Report
from app.triage.recognition import failure_to_match, recognise


class Attempt:
    """Serves as the investigation's journal."""

    def __init__(self, service: Service, job: Job, report: Report, lookups: Mapping[str, str]) -> None:
        self.job = job
        self.case = report.case
        self._service = service
        self._runs = {run.id: run for run in report.runs}
        self._lookups = dict(lookups)
        self._failure = report.matched_failure

    def runs(self) -> Sequence[Run]:
        return tuple(self._runs.values())

    def record(self, run: Run) -> None:
        with self._service.database.write() as session:
            jobs.record_run(session, self.job, run)
        self._runs.pop(run.id, None)
        self._runs[run.id] = run

    def recall(self, key: str) -> str | None:
        """What this job remembered under the key, in this attempt or an earlier one."""
        return self._lookups.get(digest(key))

    def remember(self, key: str, value: str) -> None:
        # A key may be longer than PostgreSQL can index.
        with self._service.database.write() as session:
            jobs.record_lookup(session, self.job, digest(key), value)
        self._lookups[digest(key)] = value

    def precedents(self) -> tuple[Boundary, ...]:
        """The boundaries of the newest other report in this one's group that has any."""
        with self._service.database.read() as session:
            return reports.boundaries_of_duplicates(session, self.job.report_id)

    def publish(self, findings: Findings) -> None:
        self._store(findings, final=False)

    def finish(self, findings: Findings) -> None:
        self._store(findings, final=True)

    def heartbeat(self) -> None:
        with self._service.database.write() as session:
            jobs.extend(session, self.job, _lease_end(self._service))

    def hand_back(self, queue: Queue | None = None) -> None:
        """Queue the rest of the work behind the other reports. This does not count as a failed attempt."""
        with self._service.database.write() as session:
            waiting = jobs.release(session, self.job, datetime.now(UTC), failed=False, queue=queue)
        announce(self._service, waiting)

    def fault(self, cause: str) -> None:
        with self._service.database.write() as session:
            retry_or_fail(session, self._service.settings, self.job, cause)

    def _store(self, findings: Findings, *, final: bool) -> None:
        reading, project = self.case.reading, self.case.project
        failure = failure_to_match(reading, findings, project)
        recognition: Recognition | None = None
        if failure != self._failure:
            recognition = recognise(self._service.matcher, reading, findings, project)
        with self._service.database.write() as session:
            jobs.publish(session, self.job, findings, recognition)
            if final:
                jobs.finish(session, self.job, datetime.now(UTC))
                draft_from_report(session, self.job.report_id)
        self._failure = failure


def claim(service: Service, job_id: str) -> Attempt | None:
    """None when the job is gone, held by another worker or not yet due."""
    with service.database.write() as session:
        job = jobs.claim(session, job_id, datetime.now(UTC), _lease_end(service))
        # A rerun or a follow-up asks for fresh evidence.
        if job and job.revision == job.attempt == 1 and not job.new_release:
            jobs.inherit_runs(session, job)
    if job is None:
        return None
    # Read after the commit: a report that cannot be loaded then uses up its attempts, and does not block the queue.
    with service.database.read() as session:
        report, lookups = reports.get(session, job.report_id), jobs.lookups(session, job)
    return Attempt(service, job, report, lookups) if report and report.revision == job.revision else None


def next_due(service: Service, queue: Queue = Queue.CPU) -> str | None:
    with service.database.read() as session:
        return jobs.next_due(session, datetime.now(UTC), queue)


def _lease_end(service: Service) -> datetime:
    return datetime.now(UTC) + timedelta(seconds=service.settings.lease_seconds)
