"""A report, its runs, and what its reporter may do with it."""

from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import PlainTextResponse
from starlette.exceptions import HTTPException

from app.access import callers
from app.api.dependencies import PageUrl, TheService, client_address
from app.domain.errors import RefusedInput, ServiceFault
from app.errors import Conflict, NoSuchReport, NotAuthenticated
from app.replies.markdown import write_reply
from app.replies.matrix import tables_of
from app.reports import feedback, lifecycle, queries
from app.reports.answers import answer_of
from app.service import Service
from app.web.addresses import public_url, see_other
from app.web.gallery import drawings_of
from app.web.pastes import Pasted
from app.web.rendering import render
from app.web.visitors import (
    ActingMaintainer,
    ActingOwner,
    MaybeMaintainer,
    MaybeOwner,
    Sent,
    Visitor,
    owner_at,
    owner_of,
    remember_token,
)

router = APIRouter(prefix="/reports/{report_id}")


@router.get("")
def report_page(
    request: Request,
    report_id: str,
    service: TheService,
    owner: MaybeOwner,
    after: int | None = None,
    place: int | None = None,
) -> Response:
    """With `after`, the page is sent only if the report has moved on from that sequence number, or from its `place`."""
    is_unchanged = after is not None and queries.get_progress(service, report_id).sequence == after
    if is_unchanged and (place is None or queries.place_in_line(service, report_id) == place):
        return Response(status_code=204)
    return _page(request, service, report_id, owner)


@router.get("/runs/{run_id}")
def run_page(request: Request, report_id: str, run_id: str, service: TheService) -> Response:
    run = queries.get_run(service, report_id, run_id)
    answer = answer_of(queries.get_report(service, report_id))
    kept = queries.kept_figures(service, report_id)
    return render(request, "run.html", report_id=report_id, run=run, answer=answer, kept=kept)


@router.get("/reply.md")
def reply(report_id: str, service: TheService, page_url: PageUrl) -> Response:
    return PlainTextResponse(write_reply(answer_of(queries.get_report(service, report_id)), page_url(report_id)))


@router.post("/messages")
def add_message(request: Request, report_id: str, service: TheService, owner: MaybeOwner, paste: Pasted) -> Response:
    try:
        caller = owner_of(owner, paste.form)
        lifecycle.follow_up(service, report_id, paste.submission(), caller, once=True)
    except (RefusedInput, Conflict, ServiceFault, HTTPException) as error:
        return render(request, "addition.html", error, report_id=report_id, owner=owner, **paste.kept)
    return see_other(request, f"/reports/{report_id}")


@router.post("/feedback")
def give_feedback(
    request: Request,
    report_id: str,
    service: TheService,
    _: ActingOwner,
    owner: MaybeOwner,
    helped: Annotated[bool, Form()],
    fix: Annotated[int | None, Form()] = None,
    comment: Annotated[str, Form(max_length=2000)] = "",
    revision: Annotated[int | None, Form()] = None,
) -> Response:
    if revision not in (None, queries.get_report(service, report_id).revision):
        changed = Conflict("The answer has changed since you read it, so your feedback was not recorded.")
        return _page(request, service, report_id, owner, changed)
    feedback.give_feedback(service, report_id, helped=helped, position=fix, comment=comment)
    return see_other(request, f"/reports/{report_id}#feedback")


@router.post("/token")
def enter_token(
    request: Request, report_id: str, service: TheService, owner: MaybeOwner, token: Annotated[str, Form()] = ""
) -> Response:
    """For a report that was sent through the API."""
    try:
        callers.report_owner(service.database, report_id, token.strip(), client_address(request))
    except NotAuthenticated as error:
        return _page(request, service, report_id, owner, error)
    response = see_other(request, f"/reports/{report_id}#add")
    remember_token(request, response, report_id, token.strip())
    return response


@router.post("/rerun")
def rerun_report(
    request: Request,
    report_id: str,
    service: TheService,
    caller: ActingMaintainer,
    revision: Annotated[int | None, Form()] = None,
) -> Response:
    lifecycle.rerun(service, report_id, caller, revision=revision)
    return see_other(request, f"/reports/{report_id}")


@router.post("/delete")
def delete_report(
    request: Request, report_id: str, service: TheService, maintainer: MaybeMaintainer, form: Sent
) -> Response:
    """The second request of a double click finds neither the report nor its owner, and ends as the first did."""
    with suppress(NoSuchReport):
        owner = owner_at(request, report_id, service, maintainer)
        queries.get_progress(service, report_id)
        owner_of(owner, form)
        lifecycle.delete(service, report_id)
    response = see_other(request, "/?done=deleted")
    remember_token(request, response, report_id, None)
    return response


def _page(
    request: Request, service: Service, report_id: str, owner: Visitor | None, error: Exception | None = None
) -> Response:
    report = queries.get_report(service, report_id)
    answer = answer_of(report)
    tables = tables_of(answer)
    given = feedback.feedback_on(service, report_id) if owner else ()
    return render(
        request,
        "report.html",
        error,
        report=report,
        answer=answer,
        tables=tables,
        drawings=drawings_of(answer, tables),
        kept=queries.kept_figures(service, report_id),
        reply=write_reply(answer, f"{public_url(request)}/reports/{report_id}"),
        owner=owner,
        place=queries.place_in_line(service, report_id),
        feedback=[each for each in given if each.revision == report.revision],
    )
