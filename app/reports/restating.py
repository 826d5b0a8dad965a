"""Replacing a report's text, for a source whose author can edit it."""

from datetime import UTC, datetime

from app.access.callers import Caller
from app.reports import lifecycle
from app.reports.queries import require_report
from app.service import Service
from app.store import reports
from app.store.forums import forum_threads
from app.store.records import Submission
from app.triage.conversation import case_of
from app.triage.recognition import admit_first


def restate(service: Service, report_id: str, submission: Submission, caller: Caller, *, afresh: bool) -> None:
    """Triage runs again if `afresh` or if the report now reads differently, which a word of thanks does not."""
    admitted = admit_first(submission)
    with service.database.write() as session:
        reports.lock(session, report_id)
        before = require_report(session, report_id).case
        forum_threads.replace_text(session, report_id, admitted)
        submissions = reports.submissions(session, report_id)
    today = datetime.now(UTC).date()
    case = case_of(service.matcher, submissions, first_day=before.reported_at, today=today, trusted=before.trusted)
    if afresh or (case.reading, case.matrix) != (before.reading, before.matrix):
        lifecycle.rerun(service, report_id, caller, admitted.candidates)
