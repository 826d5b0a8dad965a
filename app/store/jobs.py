"""Jobs and their leases, and the writes that only a job's present holder may make."""

import secrets
from datetime import datetime

from sqlalchemy import Select, delete, func, select, update
from sqlalchemy.orm import Session

from app.domain.findings import Findings, Verdict
from app.domain.run import Run
from app.store import figures, reports
from app.store.models import JobRow, LookupRow, OfferRow, ReportRow, RunRow
from app.store.records import Job, Queue, Recognition, Status


class LeaseLost(Exception):
    """The job was taken over, replaced by a follow-up or deleted. Its former holder has nothing more to write."""


def add(session: Session, report_id: str, revision: int, queue: Queue, now: datetime, client: str = "") -> Job:
    row = JobRow(id=secrets.token_hex(12), report_id=report_id, revision=revision, queue=queue, attempt=0, failures=0)
    row.client, row.turn = client, _next_turn(session, queue, client, now)
    _wait(row, now)
    session.add(row)
    return _job(row)


def add_watch(session: Session, report_id: str, new_release: str, now: datetime) -> None:
    """Unless the report has a job already. It is left as it is while this one waits and runs."""
    row = reports.lock(session, report_id)
    if row and not session.scalar(select(JobRow.id).filter_by(report_id=report_id)):
        job = JobRow(id=secrets.token_hex(12), report_id=row.id, revision=row.revision, attempt=0, failures=0)
        job.queue, job.client, job.new_release = Queue.CPU, "watch", new_release
        _wait(job, now)
        session.add(job)


def claim(session: Session, job_id: str, now: datetime, lease_until: datetime) -> Job | None:
    """Take a job that is waiting and due. None for any other, which makes a repeated message harmless."""
    report_id = session.scalar(select(JobRow.report_id).where(JobRow.id == job_id))
    rows = _lock(session, report_id, job_id) if report_id else None
    if rows is None:
        return None
    report, row = rows
    if row.lease_until is not None or row.due_at > now:
        return None
    row.attempt += 1
    row.lease_until = lease_until
    if not row.new_release:
        report.status = Status.RUNNING
        report.sequence += 1
    return _job(row)


def extend(session: Session, job: Job, lease_until: datetime) -> None:
    _, row = _held(session, job)
    row.lease_until = lease_until


def record_run(session: Session, job: Job, run: Run) -> None:
    report, _ = _held(session, job)
    report.sequence += 1
    session.merge(RunRow(report_id=report.id, id=run.id, sequence=report.sequence, run=run))
    figures.add(session, report.id, run.figures)


def record_lookup(session: Session, job: Job, key: str, value: str) -> None:
    _held(session, job)
    session.merge(LookupRow(job_id=job.id, key=key, value=value))


def lookups(session: Session, job: Job) -> dict[str, str]:
    return {row.key: row.value for row in session.scalars(select(LookupRow).filter_by(job_id=job.id))}


def record_offer(session: Session, job: Job, terms: str, order: str, now: datetime) -> str:
    _held(session, job)
    row = OfferRow(id=secrets.token_hex(12), job_id=job.id, terms=terms, order=order, created_at=now)
    session.add(row)
    return row.id


def inherit_runs(session: Session, job: Job) -> None:
    """Copy the runs of the latest finished report that asked exactly the same, unless those settled nothing."""
    report, _ = _held(session, job)
    same = select(ReportRow.id).filter_by(case_digest=report.case_digest, status=Status.DONE)
    settled = same.where(ReportRow.verdict.not_in((Verdict.INCONCLUSIVE, Verdict.NOT_ATTEMPTED)))
    if report.case_digest and (earlier := session.scalar(settled.order_by(ReportRow.created_at.desc()).limit(1))):
        figures.copy(session, earlier, report.id)
        for run in reports.runs(session, earlier):
            record_run(session, job, run)


def publish(session: Session, job: Job, findings: Findings, recognition: Recognition | None) -> None:
    report, _ = _held(session, job)
    reports.show_findings(session, report, findings, recognition)


def release(session: Session, job: Job, due_at: datetime, *, failed: bool, queue: Queue | None = None) -> Job:
    """Put a held job back, for its client's next turn. Nobody awaits its offers any longer."""
    _, row = _held(session, job)
    session.execute(delete(OfferRow).filter_by(job_id=job.id))
    row.failures += failed
    row.queue = queue or row.queue
    row.turn = _next_turn(session, row.queue, row.client, due_at)
    _wait(row, due_at)
    return _job(row)


def move_waiting(session: Session, source: Queue, target: Queue) -> None:
    """The jobs keep their place in line, and are sent again as soon as they are due."""
    waiting = update(JobRow).where(JobRow.queue == source, JobRow.lease_until.is_(None))
    session.execute(waiting.values(queue=target, send_at=JobRow.due_at, sends=0))


def finish(session: Session, job: Job, now: datetime, error: str | None = None) -> None:
    report, row = _held(session, job)
    if not row.new_release:
        report.status = Status.DONE if error is None else Status.FAILED
        report.error, report.finished_at = error, now
        report.sequence += 1
        reports.recount(session, report)
    session.delete(row)


def has_expired(session: Session, job: Job, now: datetime) -> bool:
    """Look again under the lock, as a heartbeat may have come since `expired` listed the job."""
    _, row = _held(session, job)
    return row.lease_until is not None and row.lease_until < now


def expired(session: Session, now: datetime) -> list[Job]:
    return [_job(row) for row in session.scalars(select(JobRow).where(JobRow.lease_until < now))]


def next_due(session: Session, now: datetime, queue: Queue = Queue.CPU) -> str | None:
    """The id of the job whose turn it is. Within a turn, that is the one that has waited longest."""
    lines = (_in_line(queue, now, watching=each).with_only_columns(JobRow.id) for each in (False, True))
    return next(filter(None, map(session.scalar, lines)), None)


def place_in_line(session: Session, report_id: str, now: datetime) -> int | None:
    """From 1, while the report's job waits for a worker."""
    own = session.scalar(select(JobRow).filter_by(report_id=report_id, lease_until=None, new_release=None))
    if own is None or own.due_at > now:
        return None
    waiting = _in_line(own.queue, now).order_by(None).limit(None)
    ahead = waiting.where((JobRow.turn < own.turn) | ((JobRow.turn == own.turn) & (JobRow.due_at < own.due_at)))
    return session.scalars(ahead.with_only_columns(func.count())).one() + 1


def count(session: Session) -> int:
    """Jobs that are waiting or in hand, and that somebody waits for."""
    return session.scalars(select(func.count()).where(JobRow.new_release.is_(None))).one()


def to_send(session: Session, now: datetime, limit: int) -> list[Job]:
    """Waiting jobs whose message never left, or left so long ago that the broker may have lost it."""
    waiting = select(JobRow).where(JobRow.lease_until.is_(None), JobRow.send_at <= now)
    return [_job(row) for row in session.scalars(waiting.order_by(JobRow.send_at).limit(limit))]


def mark_sent(session: Session, job: Job, send_again_at: datetime) -> None:
    unchanged = update(JobRow).where(JobRow.id == job.id, JobRow.attempt == job.attempt)
    session.execute(unchanged.values(sends=JobRow.sends + 1, send_at=send_again_at))


def _in_line(queue: Queue, now: datetime, *, watching: bool = False) -> Select[int]:
    waiting = select(JobRow.turn).where(JobRow.queue == queue, JobRow.lease_until.is_(None), JobRow.due_at <= now)
    waiting = waiting.where(JobRow.new_release.is_not(None) if watching else JobRow.new_release.is_(None))
    return waiting.order_by(JobRow.turn, JobRow.due_at).limit(1)


def _next_turn(session: Session, queue: Queue, client: str, now: datetime) -> int:
    """Nothing joins the turn that is being served, or newcomers could keep it from ever ending."""
    present = session.scalar(_in_line(queue, now))
    clients_last = session.scalar(select(func.max(JobRow.turn)).where(JobRow.client == client))
    return max(present or 0, clients_last or 0) + 1


def _held(session: Session, job: Job) -> tuple[ReportRow, JobRow]:
    if rows := _lock(session, job.report_id, job.id):
        report, row = rows
        if report.revision == job.revision and row.attempt == job.attempt and row.lease_until is not None:
            return rows
    raise LeaseLost(job.id)


def _lock(session: Session, report_id: str, job_id: str) -> tuple[ReportRow, JobRow] | None:
    report = reports.lock(session, report_id)
    row = session.get(JobRow, job_id, with_for_update=True, populate_existing=True)
    return (report, row) if report and row else None


def _wait(row: JobRow, due_at: datetime) -> None:
    row.lease_until, row.due_at, row.send_at, row.sends = None, due_at, due_at, 0


def _job(row: JobRow) -> Job:
    return Job(row.id, row.report_id, row.revision, row.queue, row.attempt, row.failures, row.sends, row.new_release)
