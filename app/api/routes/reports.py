"""Routes for reporters."""

from collections.abc import AsyncIterator
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import PlainTextResponse
from fastapi.sse import EventSourceResponse, ServerSentEvent

from app.access import limits
from app.api import bodies
from app.api.dependencies import Owner, PageUrl, Submitted, Submitter, TheService, TheWatcher
from app.api.problems import documented
from app.api.schemas import listings, parts
from app.api.schemas.report import AcceptedReport, FirstAnswer, Report, first_answer_json, report_json, run_json
from app.api.schemas.requests import NewFeedback
from app.api.watching import NothingNew
from app.reports import feedback, lifecycle, queries
from app.triage import recognition

router = APIRouter(tags=["reports"])

MAX_WAIT_SECONDS = 600
Wait = Annotated[float, Query(ge=0, allow_inf_nan=False, description=f"Seconds; at most {MAX_WAIT_SECONDS} are waited")]
IdempotencyKey = Annotated[
    str | None,
    Header(min_length=1, max_length=255, description="Repeating a request with the same key gives the same report"),
]
_OPEN_TO_ALL = {**bodies.OPENAPI, "security": [{}]}
_NOTHING_NEW: dict[int | str, dict[str, Any]] = {
    204: {"description": "The report has ended, and `Last-Event-ID` is that of its last event"},
}
_PNG: dict[int | str, dict[str, Any]] = {
    200: {"content": {"image/png": {"schema": {"type": "string", "format": "binary"}}}}
}


@router.post(
    "/reports",
    status_code=201,
    responses=documented(400, 401, 413, 422, 429, 503),
    openapi_extra=_OPEN_TO_ALL,
)
def submit_report(
    request: Request,
    response: Response,
    service: TheService,
    caller: Submitter,
    submission: Submitted,
    page_url: PageUrl,
    idempotency_key: IdempotencyKey = None,
) -> AcceptedReport:
    """Returns at once, with the failure and any known issue. The reproduction follows. A key is optional."""
    accepted = lifecycle.submit(service, submission, caller, idempotency_key)
    response.headers["Location"] = request.url_for("get_report", report_id=accepted.report.id).path
    return AcceptedReport.of(report_json(accepted.report, page_url(accepted.report.id)), token=accepted.token)


@router.get("/reports/{report_id}", responses=documented(404, 422))
async def get_report(
    report_id: str, service: TheService, watcher: TheWatcher, page_url: PageUrl, wait: Wait = 0
) -> Report:
    """With `wait`, the call is held until the report ends or the time is up."""
    if wait:
        await watcher.wait_for_end(report_id, min(wait, MAX_WAIT_SECONDS))
    return await run_in_threadpool(lambda: report_json(queries.get_report(service, report_id), page_url(report_id)))


def _has_news(report_id: str, service: TheService, last_event_id: Annotated[str | None, Header()] = None) -> None:
    """A stream's status is sent before its route runs, so any other than 200 is decided here."""
    progress = queries.get_progress(service, report_id)
    if progress.status.ended and last_event_id == str(progress.sequence):
        raise NothingNew


@router.get(
    "/reports/{report_id}/events",
    response_class=EventSourceResponse,
    responses=_NOTHING_NEW | documented(404),
    dependencies=[Depends(_has_news)],
)
async def follow_report(report_id: str, watcher: TheWatcher, page_url: PageUrl) -> AsyncIterator[ServerSentEvent]:
    """Server-sent events: `report`, with the whole report, now and after each change until it ends; or `deleted`."""
    async for event in watcher.events(report_id, page_url(report_id)):
        yield event


@router.get("/reports/{report_id}/runs/{run_id}", responses=documented(404))
def get_run(request: Request, report_id: str, run_id: str, service: TheService) -> parts.Run:
    """One run, with its lock, script and output."""
    kept = queries.kept_figures(service, report_id)
    urls = {each: request.url_for("get_figure", report_id=report_id, figure_id=each).path for each in kept}
    return run_json(queries.get_run(service, report_id, run_id), urls)


@router.get("/reports/{report_id}/figures/{figure_id}.png", response_class=Response, responses=_PNG | documented(404))
def get_figure(report_id: str, figure_id: str, service: TheService) -> Response:
    """A picture that one of the report's runs drew."""
    return Response(queries.get_figure(service, report_id, figure_id), media_type="image/png")


@router.get("/reports/{report_id}/reproducer.py", response_class=PlainTextResponse, responses=documented(404))
def get_reproducer(report_id: str, service: TheService) -> str:
    """The script with its pins (PEP 723), for `uv run`. It is the reporter's code: read it before you run it."""
    return queries.get_reproducer(service, report_id)


@router.post(
    "/reports/{report_id}/messages",
    status_code=202,
    responses=documented(400, 401, 404, 409, 413, 422, 429, 503),
    openapi_extra=bodies.OPENAPI,
)
def add_message(report_id: str, service: TheService, caller: Owner, submission: Submitted, page_url: PageUrl) -> Report:
    """Add what was missing, and triage runs again. Needs the report's token or a key."""
    return report_json(lifecycle.follow_up(service, report_id, submission, caller), page_url(report_id))


@router.post("/reports/{report_id}/feedback", status_code=201, responses=documented(401, 404, 422))
def give_feedback(report_id: str, service: TheService, _: Owner, given: NewFeedback) -> listings.Feedback:
    """Say whether a fix helped, in place of anything said of it before. Needs the report's token or a key."""
    stored = feedback.give_feedback(service, report_id, helped=given.helped, position=given.fix, comment=given.comment)
    return listings.Feedback.of(stored)


@router.delete("/reports/{report_id}", status_code=204, responses=documented(401, 404))
def delete_report(report_id: str, service: TheService, _: Owner) -> None:
    """Remove the report with its text and runs. Needs the report's token or a key."""
    lifecycle.delete(service, report_id)


@router.post("/match", responses=documented(400, 401, 413, 422, 429), openapi_extra=_OPEN_TO_ALL)
def match(service: TheService, caller: Submitter, submission: Submitted) -> FirstAnswer:
    """Read and match only. Nothing is stored or run."""
    limits.allow_match(service, caller)
    reading, recognised = recognition.match_only(service.matcher, submission)
    return first_answer_json(reading, feedback.with_votes(service, recognised))
