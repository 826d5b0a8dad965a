"""Maintainers write, change and delete known issues."""

from contextlib import suppress

from fastapi import APIRouter, Request, Response

from app.api.dependencies import TheService
from app.catalog import KnownIssue
from app.curation import entries, known_issues
from app.errors import Conflict, NotFound
from app.reports import queries
from app.web import editor, entry_fields
from app.web.addresses import see_other
from app.web.rendering import render
from app.web.visitors import ActingMaintainer, Maintainer, Sent

router = APIRouter()


@router.get("/new-entry")
def new_entry_page(request: Request, service: TheService, _: Maintainer, report: str = "") -> Response:
    """With `report`, the entry starts from that report's failure."""
    failure = queries.get_report(service, report).matched_failure if report else None
    fields = {}
    if failure:
        fields = {"package": failure.package or "python", "types": failure.type or "", "examples.0": failure.headline}
    return editor.show(request, service, fields)


@router.post("/new-entry")
def create_entry(request: Request, service: TheService, maintainer: Maintainer, form: Sent) -> Response:
    def save(issue: KnownIssue, _edition: str | None) -> str:
        entries.create(service, issue)
        return editor.published(issue)

    return editor.apply(request, service, maintainer, form, save)


@router.post("/entry-preview")
def preview_entry(request: Request, service: TheService, _: ActingMaintainer, form: Sent) -> Response:
    """A piece of the editor's page."""
    return render(request, "reach.html", reach=editor.reach_of(service, entry_fields.tidied(form)))


@router.get("/known-issues/{issue_id}/edit")
def edit_entry_page(request: Request, issue_id: str, service: TheService, _: Maintainer) -> Response:
    issue = known_issues.find(service.matcher.known_issues, issue_id)
    return editor.show(request, service, editor.opened(issue), issue=issue, is_own=entries.is_own(service, issue_id))


@router.post("/known-issues/{issue_id}/edit")
def replace_entry(request: Request, issue_id: str, service: TheService, maintainer: Maintainer, form: Sent) -> Response:
    def save(issue: KnownIssue, edition: str | None) -> str:
        entries.replace(service, issue_id, issue, edition)
        return editor.published(issue)

    before = next((issue for issue in service.matcher.known_issues if issue.id == issue_id), None)
    return editor.apply(
        request, service, maintainer, form, save, issue=before, is_own=entries.is_own(service, issue_id)
    )


@router.post("/known-issues/{issue_id}/delete")
def delete_entry(request: Request, issue_id: str, service: TheService, _: ActingMaintainer) -> Response:
    with suppress(NotFound, Conflict):
        entries.delete(service, issue_id)
    if any(issue.id == issue_id for issue in service.matcher.known_issues):
        return see_other(request, f"/known-issues/{issue_id}?done=restored")
    return see_other(request, "/known-issues?done=deleted")
