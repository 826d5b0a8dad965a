"""Drafts of known issues. They match nothing until a maintainer publishes them; show them to key holders only."""

from datetime import UTC, datetime
from urllib.parse import urlsplit

from sqlalchemy.orm import Session

from app import intake
from app.catalog import KnownIssue
from app.curation import entries, proposals
from app.domain.errors import RefusedInput
from app.domain.findings import Verdict
from app.errors import Conflict, NotFound
from app.service import Service
from app.store import drafts, reports
from app.store.grouping import membership
from app.store.paging import Page
from app.store.records import Draft, Submission
from app.store.text import storable
from app.triage.recognition import match_only

_MAX_URL_LENGTH = 500
_SUCCESSORS_TRIED = 10


def list_drafts(service: Service, cursor: str | None = None, limit: int = 50) -> Page[Draft]:
    """Those that wait for a maintainer, newest first."""
    with service.database.read() as session:
        return drafts.page(session, cursor, limit)


def get_draft(service: Service, draft_id: str) -> Draft:
    with service.database.read() as session:
        return _require(session, draft_id)


def edit_draft(service: Service, draft_id: str, entry: KnownIssue, edition: str | None = None) -> Draft:
    """Save a maintainer's version, which may have another id. It need not match its examples until it is published."""
    with service.database.write() as session:
        drafts.lock(session)
        entries.require_edition(_require(session, draft_id).entry, entry, edition)
        drafts.edit(session, draft_id, entry)
        return _require(session, draft_id)


def publish(service: Service, draft_id: str, expected: KnownIssue | None = None) -> KnownIssue:
    """Turn the draft into a maintainers' entry, which matches at once in every process.

    Raises RefusedInput if it fails its own examples or look-alikes, and Conflict if its id is taken.
    """
    entry = expected or get_draft(service, draft_id).entry
    entries.check(service, [entry])
    with service.database.write() as session:
        drafts.lock(session)
        if _require(session, draft_id).entry != entry:
            raise Conflict("The draft has just changed. Read it again before you publish it.")
        entries.add_checked(session, entry)
        drafts.close(session, draft_id)
    return entry


def dismiss(service: Service, draft_id: str) -> None:
    """Throw the draft away. Its failure is not drafted again."""
    with service.database.write() as session:
        drafts.lock(session)
        _require(session, draft_id)
        drafts.close(session, draft_id)


def draft_from_source(service: Service, *, failure_text: str, answer: str, url: str) -> Draft | None:
    """Draft an entry from a solved thread: the post that shows the failure, the accepted answer and the address.

    Threads and reports with one signature share a draft. Calling again with a URL replaces what it gave before.
    Both texts are masked here. Returns None if the post shows no failure, an entry matches it already, or its
    draft has been published or dismissed. Raises RefusedInput for an empty or oversized text, or a bad URL.
    """
    if len(url) > _MAX_URL_LENGTH or not _is_web_address(url):
        raise RefusedInput(f"The source must be an http or https URL of up to {_MAX_URL_LENGTH} characters.")
    if not answer.strip():
        raise RefusedInput("The accepted answer is empty.")
    reading, recognition = match_only(service.matcher, Submission(text=failure_text))
    failure = recognition.stand_in or reading.failure
    if failure is None or recognition.fingerprint is None or recognition.advice.matches:
        return None
    entry = proposals.from_answer(failure, intake.mask(storable(answer)), url)
    if entry is None:
        return None
    with service.database.write() as session:
        drafts.lock(session)
        group = membership.group_of(session, recognition.fingerprint)
        draft_id = (
            drafts.of_source(session, url=url)
            or (group and drafts.of_group(session, group))
            or drafts.of_signature(session, recognition.fingerprint)
            or drafts.add(session, entry.package, recognition.fingerprint, group, datetime.now(UTC))
        )
        if drafts.get(session, draft_id):
            drafts.set_source(session, draft_id, entry, url=url)
        return drafts.get(session, draft_id)


def draft_from_report(session: Session, report_id: str) -> None:
    """Give the report's group a draft, if it has none from a report and this one has what a draft takes."""
    report = reports.get(session, report_id) if reports.lock(session, report_id) else None
    entry = proposals.from_report(report) if report else None
    if entry is None and drafts.of_source(session, report_id=report_id) is None:
        return
    drafts.lock(session)
    own = drafts.get(session, drafts.of_source(session, report_id=report_id) or "")
    if not (report and entry and report.group and report.recognition.fingerprint):
        if own and not own.edited:
            drafts.withdraw(session, report_id)
        return
    draft_id = drafts.of_group(session, report.group)
    if own and draft_id not in (None, own.id):
        drafts.withdraw(session, report_id)
    fingerprint = report.recognition.fingerprint
    draft_id = (
        draft_id
        or (own and own.id)
        or drafts.of_signature(session, fingerprint, without_group=True)
        or drafts.add(session, entry.package, fingerprint, report.group, datetime.now(UTC))
    )
    drafts.set_group(session, draft_id, report.group)
    draft = drafts.get(session, draft_id)
    if draft and (not draft.reports or report_id in draft.reports):
        drafts.set_source(session, draft_id, entry, report_id=report_id)


def redraft(service: Service, group_id: str) -> None:
    """After reports have left a group or formed it, draft from the newest of its reproduced ones that will do."""
    with service.database.read() as session:
        only = reports.ReportFilter(verdict=Verdict.REPRODUCED, group=group_id)
        candidates = reports.page(session, only, None, _SUCCESSORS_TRIED).items
    for candidate in candidates:
        if candidate.status.ended:
            with service.database.write() as session:
                draft_from_report(session, candidate.id)


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.hostname) and url.isprintable() and " " not in url


def _require(session: Session, draft_id: str) -> Draft:
    draft = drafts.get(session, draft_id)
    if draft is None:
        raise NotFound(f"There is no draft {draft_id[:80]!r}. It may have been published or dismissed.")
    return draft
