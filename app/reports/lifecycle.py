"""Submitting a report, adding to it, running it again and deleting it."""

import logging
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from app.access import limits
from app.access.callers import Caller, digest, report_token
from app.curation.drafts import draft_from_report, redraft
from app.domain.errors import RefusedInput
from app.errors import Conflict, NoSuchReport
from app.jobs.dispatching import announce
from app.reports.queries import require_report
from app.service import Service
from app.store import drafts, jobs, reports
from app.store.records import Job, Queue, Receipt, Report, Submission
from app.triage.admission import admit
from app.triage.conversation import case_of, wants_run
from app.triage.recognition import admit_first, opening_of

log = logging.getLogger(__name__)

MAX_SUBMISSIONS = 20
_REVISION_TRIES = 3


@dataclass(frozen=True)
class Accepted:
    report: Report
    token: str


def submit(service: Service, submission: Submission, caller: Caller, idempotency_key: str | None = None) -> Accepted:
    """Store a report with its first answer, and queue its investigation."""
    limits.require_welcome(service, caller)
    limits.allow_candidates(caller, submission)
    receipt, seed = None, secrets.token_hex(32)
    if idempotency_key is not None:
        key = repr((caller.name, idempotency_key))
        seed = repr((key, submission))
        receipt = Receipt(key=digest(key), body=digest(f"body {seed}"))
        if earlier := _accepted_before(service, receipt, seed):
            return earlier

    limits.allow_report(service, caller, runs=submission.run is not False)
    admitted = admit_first(submission)
    today = datetime.now(UTC).date()
    case = case_of(service.matcher, [admitted], first_day=today, today=today, trusted=caller.trusted)
    opening = opening_of(service.matcher, case, run=wants_run([admitted]))
    report_id = secrets.token_hex(16)
    token = report_token(report_id, seed)
    try:
        with service.database.write() as session:
            now = datetime.now(UTC)
            reports.add(session, report_id, digest(token), receipt, opening, now)
            report, job = _begin(session, report_id, admitted, caller, now)
    except IntegrityError:
        # The same request, sent twice at once, was stored first.
        if receipt and (earlier := _accepted_before(service, receipt, seed)):
            return earlier
        raise
    log.info("The report was accepted", extra={"report_id": report_id})
    if job:
        announce(service, job)
    return Accepted(report, token)


def follow_up(
    service: Service, report_id: str, submission: Submission, caller: Caller, *, once: bool = False
) -> Report:
    """Add to a report and triage it afresh. It stays trusted only while all of it comes from key holders.

    With `once`, a message that is the same as the last one changes nothing.
    """
    limits.allow_candidates(caller, submission)
    limits.allow_report(service, caller, runs=submission.run is not False)
    admitted = admit(submission, datetime.now(UTC).date())
    if admitted == Submission():
        raise RefusedInput("The message is empty. Send the script, traceback or versions that were missing.")
    return _revise(
        service,
        report_id,
        admitted,
        caller,
        is_kept=True,
        is_repeat=lambda _, earlier: once and earlier[-1] == admitted,
    )


def rerun(
    service: Service,
    report_id: str,
    caller: Caller,
    candidates: tuple[str, ...] = (),
    new_release: str | None = None,
    revision: int | None = None,
) -> Report:
    """Read, match and run a report afresh, unless it is past `revision`. It gains no trust from who asks for this."""
    limits.allow_candidates(caller, asked := Submission(run=True, candidates=candidates))

    def has_moved_on(report: Report, _: Sequence[Submission]) -> bool:
        return revision not in (None, report.revision)

    return _revise(service, report_id, asked, caller, is_kept=False, is_repeat=has_moved_on, new_release=new_release)


def _revise(
    service: Service,
    report_id: str,
    asked: Submission,
    caller: Caller,
    *,
    is_kept: bool,
    is_repeat: Callable[[Report, Sequence[Submission]], bool],
    new_release: str | None = None,
) -> Report:
    addition = asked if is_kept else None
    # Reading and matching are slow, so they hold no lock, and start over if another revision gets in first.
    for _ in range(_REVISION_TRIES):
        with service.database.read() as session:
            before = require_report(session, report_id)
            submissions = [*reports.submissions(session, report_id), asked]
        if is_repeat(before, submissions[:-1]):
            return before
        if addition and len(submissions) > MAX_SUBMISSIONS:
            raise Conflict(f"A report takes up to {MAX_SUBMISSIONS} messages. Submit a new report.")
        now = datetime.now(UTC)
        trusted = before.case.trusted and caller.trusted
        case = case_of(
            service.matcher, submissions, first_day=before.created_at.date(), today=now.date(), trusted=trusted
        )
        opening = opening_of(service.matcher, replace(case, new_release=new_release), run=wants_run(submissions))
        with service.database.write() as session:
            if not reports.revise(session, report_id, before.revision, opening, now):
                continue
            report, job = _begin(session, report_id, addition, caller, now)
            if job is None:
                # No investigation follows that would bring the report's draft up to date.
                draft_from_report(session, report_id)
        if job:
            announce(service, job)
        return report
    raise Conflict("The report is being changed by other requests. Try again.")


def _begin(
    session: Session, report_id: str, submission: Submission | None, caller: Caller, now: datetime
) -> tuple[Report, Job | None]:
    report = require_report(session, report_id)
    if submission:
        reports.add_submission(session, report_id, report.revision, submission, now)
    if report.status.ended:
        return report, None
    return report, jobs.add(session, report_id, report.revision, Queue.CPU, now, digest(caller.name))


def _accepted_before(service: Service, receipt: Receipt, seed: str) -> Accepted | None:
    with service.database.read() as session:
        found = reports.find_by_receipt(session, receipt)
        if found is None:
            return None
        report_id, same_body = found
        if not same_body:
            raise RefusedInput("This Idempotency-Key was used for a different report. Use a new key for each report.")
        return Accepted(require_report(session, report_id), report_token(report_id, seed))


def delete(service: Service, report_id: str) -> None:
    """Remove a report with its text, runs and job. A worker that holds the job stops at its next write."""
    with service.database.write() as session:
        drafted = drafts.get(session, drafts.of_source(session, report_id=report_id) or "")
        if not reports.remove(session, report_id):
            raise NoSuchReport
    if drafted and drafted.group:
        redraft(service, drafted.group)
