"""Reports, with their submissions, runs and feedback."""

import hashlib
from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass
from datetime import datetime

from sqlalchemy import delete, select
from sqlalchemy.orm import Session, undefer_group

from app.domain.findings import Boundary, Findings, Verdict
from app.domain.run import Run
from app.store import drafts, figures, votes
from app.store.grouping import membership, tallies
from app.store.models import FeedbackRow, GroupRow, JobRow, ReportRow, RunRow, SubmissionRow
from app.store.paging import Page, highest_first, page_of
from app.store.records import (
    Feedback,
    Opening,
    Progress,
    Receipt,
    Recognition,
    Report,
    ReportSummary,
    ShownFailure,
    Status,
    Submission,
)

_DUPLICATES_ASKED = 5
_SUMMARY_LENGTH = 300


@dataclass(frozen=True)
class ReportFilter:
    status: Status | None = None
    verdict: Verdict | None = None
    group: str | None = None
    package: str | None = None


def add(
    session: Session, report_id: str, token_digest: str, receipt: Receipt | None, opening: Opening, now: datetime
) -> None:
    """Store revision 1. Raises IntegrityError when another report has the receipt's key."""
    row = ReportRow(id=report_id, token_digest=token_digest, revision=0, sequence=0, created_at=now, marks=())
    if receipt:
        row.receipt_key, row.receipt_body = receipt.key, receipt.body
    _open(session, row, opening, now)


def revise(session: Session, report_id: str, revision: int, opening: Opening, now: datetime) -> bool:
    """Begin the revision after `revision`, without the earlier job and runs. False if the report has moved on."""
    row = lock(session, report_id)
    if row is None or row.revision != revision:
        return False
    session.execute(delete(JobRow).where(JobRow.report_id == report_id))
    session.execute(delete(RunRow).where(RunRow.report_id == report_id))
    figures.drop(session, report_id)
    _open(session, row, opening, now)
    return True


def remove(session: Session, report_id: str) -> bool:
    row = lock(session, report_id)
    if row is None:
        return False
    row.fingerprint = None
    membership.place(session, row)
    drafts.withdraw(session, report_id)
    session.delete(row)
    return True


def lock(session: Session, report_id: str) -> ReportRow | None:
    """Every writer of a report holds this lock, so what it reads afterwards stays true until it commits."""
    return session.get(ReportRow, report_id, with_for_update=True, populate_existing=True)


def show_findings(session: Session, row: ReportRow, findings: Findings, recognition: Recognition | None) -> None:
    """`recognition` replaces the stored one, for when the findings change the report's failure."""
    if recognition is not None:
        failure = recognition.stand_in or findings.failure or row.case.reading.failure
        row.recognition = votes.counted(session, recognition)
        _summarise(row, failure.headline if failure else None, failure.package if failure else None)
        row.fingerprint = recognition.fingerprint
    if row.fingerprint is None and (symptom := findings.symptom) and symptom.statement:
        # Nothing tells this report from others, but a list can still say what it is about.
        _summarise(row, f"{symptom.kind.replace('_', ' ').capitalize()}: {symptom.statement}", symptom.package)
    row.findings, row.verdict = findings, findings.verdict
    row.sequence += 1
    recount(session, row, regroup=recognition is not None)


def recount(session: Session, row: ReportRow, *, regroup: bool = False) -> None:
    """Bring what lists and groups know of a locked report up to date with its findings."""
    findings = row.findings
    # A traceback with no library's frame names no package, and then the runs do.
    if row.package in (None, "python") and (named := next(iter(findings.suspects), None)):
        row.package = named[:_SUMMARY_LENGTH]
    if regroup or tallies.marks_of(row) != row.marks:
        session.add(row)
        membership.place(session, row)


def recount_all(session: Session) -> None:
    """Count every report afresh. Nothing else may write meanwhile."""
    for report_id in session.scalars(select(ReportRow.id)).all():
        recount(session, session.get_one(ReportRow, report_id))
        session.flush()
        session.expunge_all()


def get(session: Session, report_id: str) -> Report | None:
    row = session.get(ReportRow, report_id, options=[undefer_group("documents")], populate_existing=True)
    if row is None:
        return None
    first_seen_at = session.scalar(select(GroupRow.first_seen_at).filter_by(id=row.group_id))
    return Report(
        id=row.id,
        group=row.group_id,
        status=row.status,
        error=row.error,
        revision=row.revision,
        sequence=row.sequence,
        created_at=row.created_at,
        finished_at=row.finished_at,
        case=row.case,
        recognition=row.recognition,
        findings=row.findings,
        runs=runs(session, report_id),
        is_a_duplicate=bool(first_seen_at and first_seen_at < row.created_at),
    )


def failures(session: Session, report_ids: Collection[str]) -> dict[str, ShownFailure]:
    """By id, for those of the reports that show one."""
    query = select(ReportRow.id, ReportRow.case, ReportRow.findings, ReportRow.recognition)
    # A case may hold a megabyte, so they come a few at a time.
    rows = session.execute(query.where(ReportRow.id.in_(report_ids)).execution_options(yield_per=50))
    return {
        report_id: ShownFailure(failure, case.reading.environment, tuple(m.id for m in recognition.advice.matches))
        for report_id, case, findings, recognition in rows
        if (failure := recognition.stand_in or findings.failure or case.reading.failure)
    }


def progress(session: Session, report_ids: Collection[str]) -> dict[str, Progress]:
    rows = session.execute(
        select(ReportRow.id, ReportRow.status, ReportRow.sequence).where(ReportRow.id.in_(report_ids))
    )
    return {row.id: Progress(row.status, row.sequence) for row in rows}


def ended_before(session: Session, moment: datetime, limit: int) -> list[str]:
    old = select(ReportRow.id).where(ReportRow.created_at < moment, ReportRow.finished_at < moment)
    return list(session.scalars(old.order_by(ReportRow.created_at).limit(limit)))


def token_digest(session: Session, report_id: str) -> str | None:
    return session.scalar(select(ReportRow.token_digest).where(ReportRow.id == report_id))


def find_by_receipt(session: Session, receipt: Receipt) -> tuple[str, bool] | None:
    """The id of the report that was made under the receipt's key, and whether its body was the same."""
    query = select(ReportRow.id, ReportRow.receipt_body).where(ReportRow.receipt_key == receipt.key)
    row = session.execute(query).first()
    return (row.id, row.receipt_body == receipt.body) if row else None


def runs(session: Session, report_id: str) -> tuple[Run, ...]:
    """In the order in which they were last recorded."""
    return tuple(session.scalars(select(RunRow.run).where(RunRow.report_id == report_id).order_by(RunRow.sequence)))


def get_run(session: Session, report_id: str, run_id: str) -> Run | None:
    return session.scalar(select(RunRow.run).where(RunRow.report_id == report_id, RunRow.id == run_id))


def add_submission(session: Session, report_id: str, revision: int, submission: Submission, now: datetime) -> None:
    session.add(SubmissionRow(report_id=report_id, revision=revision, created_at=now, submission=submission))


def submissions(session: Session, report_id: str) -> tuple[Submission, ...]:
    query = select(SubmissionRow.submission).where(SubmissionRow.report_id == report_id)
    return tuple(session.scalars(query.order_by(SubmissionRow.revision)))


def set_feedback(session: Session, report_id: str, feedback: Feedback) -> bool:
    """Keep one answer per fix, the latest. False if the report is gone."""
    if lock(session, report_id) is None:
        return False
    same_fix = FeedbackRow.fix == feedback.fix
    if feedback.remedy:
        same_fix |= (FeedbackRow.known_issue == feedback.known_issue) & (FeedbackRow.remedy == feedback.remedy)
    session.execute(delete(FeedbackRow).where(FeedbackRow.report_id == report_id, same_fix))
    session.add(FeedbackRow(report_id=report_id, **asdict(feedback)))
    return True


def feedback(session: Session, report_id: str) -> tuple[Feedback, ...]:
    rows = session.scalars(select(FeedbackRow).where(FeedbackRow.report_id == report_id).order_by(FeedbackRow.id))
    return tuple(Feedback(r.helped, r.fix, r.known_issue, r.comment, r.revision, r.created_at, r.remedy) for r in rows)


def page(session: Session, only: ReportFilter, cursor: str | None, limit: int) -> Page[ReportSummary]:
    wanted = {"status": only.status, "verdict": only.verdict, "group_id": only.group, "package": only.package}
    query = select(ReportRow).filter_by(**{column: value for column, value in wanted.items() if value is not None})
    summaries = [
        ReportSummary(r.id, r.group_id, r.status, r.kind, r.headline, r.package, r.verdict, r.created_at, r.finished_at)
        for r in session.scalars(highest_first(query, ReportRow.created_at, ReportRow.id, cursor, limit))
    ]
    return page_of(summaries, limit, lambda summary: (summary.created_at, summary.id))


def boundaries_of_duplicates(session: Session, report_id: str) -> tuple[Boundary, ...]:
    """Those of the newest that has any, among the last few reproduced reports of that report's group."""
    group = select(ReportRow.group_id).filter_by(id=report_id).scalar_subquery()
    others = select(ReportRow.findings).where(
        ReportRow.group_id == group, ReportRow.verdict == Verdict.REPRODUCED, ReportRow.id != report_id
    )
    newest = session.scalars(others.order_by(ReportRow.created_at.desc()).limit(_DUPLICATES_ASKED))
    return next((findings.boundaries for findings in newest.all() if findings.boundaries), ())


def reproduced_packages(session: Session) -> list[str]:
    named = select(ReportRow.package).filter_by(verdict=Verdict.REPRODUCED).distinct()
    return sorted(filter(None, session.scalars(named)))


def reproduced_in(
    session: Session, package: str, group: str | None = None
) -> Iterator[tuple[str, str | None, Findings]]:
    """The id, group and findings of the package's reproduced reports that have ended, the newest first."""
    query = select(ReportRow.id, ReportRow.group_id, ReportRow.findings).order_by(ReportRow.created_at.desc())
    query = query.filter_by(package=package, verdict=Verdict.REPRODUCED, status=Status.DONE)
    yield from session.execute((query.filter_by(group_id=group) if group else query).execution_options(yield_per=50))


def _summarise(row: ReportRow, headline: str | None, package: str | None) -> None:
    row.headline = headline and headline.partition("\n")[0][:_SUMMARY_LENGTH]
    row.package = package[:_SUMMARY_LENGTH] if package else None


def _open(session: Session, row: ReportRow, opening: Opening, now: datetime) -> None:
    done = opening.findings.verdict is not None
    row.revision += 1
    row.status, row.finished_at, row.error = (Status.DONE, now, None) if done else (Status.QUEUED, None, None)
    row.case, row.kind = opening.case, opening.case.reading.kind
    row.case_digest = hashlib.sha256(ascii(opening.case).encode()).hexdigest()
    show_findings(session, row, opening.findings, opening.recognition)
