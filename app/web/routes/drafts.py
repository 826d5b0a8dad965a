"""Drafts of known issues, from the list to publishing."""

from contextlib import suppress

from fastapi import APIRouter, Request, Response

from app.api.dependencies import TheService
from app.catalog import KnownIssue
from app.curation import drafts
from app.errors import NotFound
from app.web import editor
from app.web.addresses import see_other
from app.web.rendering import render
from app.web.visitors import ActingMaintainer, Maintainer, Sent

router = APIRouter(prefix="/drafts")


@router.get("")
def drafts_page(request: Request, service: TheService, _: Maintainer, cursor: str | None = None) -> Response:
    return render(request, "drafts.html", drafts=drafts.list_drafts(service, cursor))


@router.get("/{draft_id}")
def draft_page(request: Request, draft_id: str, service: TheService, _: Maintainer) -> Response:
    draft = drafts.get_draft(service, draft_id)
    return editor.show(request, service, editor.opened(draft.entry), draft=draft)


@router.post("/{draft_id}")
def save_draft(request: Request, draft_id: str, service: TheService, maintainer: Maintainer, form: Sent) -> Response:
    def save(entry: KnownIssue, edition: str | None) -> str:
        saved = drafts.edit_draft(service, draft_id, entry, edition)
        if form["save"] == "publish":
            return editor.published(drafts.publish(service, draft_id, saved.entry))
        return f"/drafts/{draft_id}?done=saved"

    # If someone else has closed the draft meanwhile, the editor still gives the text back.
    draft = None
    with suppress(NotFound):
        draft = drafts.get_draft(service, draft_id)
    return editor.apply(request, service, maintainer, form, save, draft=draft)


@router.post("/{draft_id}/dismiss")
def dismiss_draft(request: Request, draft_id: str, service: TheService, _: ActingMaintainer) -> Response:
    try:
        drafts.dismiss(service, draft_id)
    except NotFound:
        return see_other(request, "/drafts?done=closed")
    return see_other(request, "/drafts?done=dismissed")
