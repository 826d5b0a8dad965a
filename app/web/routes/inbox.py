"""The morning's queue of groups, and the list of all reports."""

from contextlib import suppress
from typing import Annotated, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Request, Response
from pydantic import AwareDatetime

from app.api.dependencies import TheService
from app.curation import groups
from app.curation.groups import GroupFilter, GroupOrder, GroupState
from app.domain.action import ActionKind
from app.domain.findings import Blame, Verdict
from app.domain.symptom import SymptomKind
from app.errors import NotFound
from app.reports import queries
from app.store.records import Status
from app.store.reports import ReportFilter
from app.web.addresses import see_other
from app.web.rendering import render
from app.web.routes.groups import Ticked
from app.web.visitors import ActingMaintainer, Maintainer

router = APIRouter()

_PAGE_SIZE = 30


@router.get("/inbox")
def inbox_page(
    request: Request,
    service: TheService,
    _: Maintainer,
    package: str = "",
    verdict: Verdict | Literal[""] = "",
    action: ActionKind | Literal[""] = "",
    symptom: SymptomKind | Literal[""] = "",
    blame: Blame | Literal[""] = "",
    state: GroupState | Literal["all"] = GroupState.OPEN,
    order: GroupOrder = GroupOrder.RECENT,
    cursor: str | None = None,
) -> Response:
    shown = state if isinstance(state, GroupState) else None
    only = GroupFilter(package.strip() or None, verdict or None, action or None, symptom or None, blame or None, shown)
    found = groups.list_groups(service, only, order, cursor, _PAGE_SIZE)
    return render(
        request, "inbox.html", groups=found, has_any=bool(found.items or groups.list_groups(service, limit=1).items)
    )


@router.post("/inbox/ticked")
def act_on_ticked(
    request: Request,
    service: TheService,
    _: ActingMaintainer,
    do: Annotated[Literal["handled", "reopened", "merge"], Form()],
    seen_at: Annotated[AwareDatetime | None, Form()] = None,
    group: Ticked = (),
) -> Response:
    """The address has the inbox's filters, which are kept."""
    filters = {name: value for name, value in request.query_params.items() if name not in ("done", "ticked")}
    if len(group) < (2 if do == "merge" else 1):
        return see_other(request, f"/inbox?{urlencode(filters | {'ticked': 'few' if do == 'merge' else 'none'})}")
    if do == "merge":
        return see_other(request, f"/inbox/merge?{urlencode({'group': group}, doseq=True)}")
    for each in group:
        with suppress(NotFound):
            groups.mark_handled(service, each, seen_at) if do == "handled" else groups.reopen(service, each)
    return see_other(request, f"/inbox?{urlencode(filters | {'done': do})}")


@router.get("/reports")
def reports_page(
    request: Request,
    service: TheService,
    _: Maintainer,
    package: str = "",
    verdict: Verdict | Literal[""] = "",
    status: Status | Literal[""] = "",
    cursor: str | None = None,
) -> Response:
    """Also those that show no failure, and so are in no group."""
    only = ReportFilter(status=status or None, verdict=verdict or None, package=package.strip() or None)
    return render(request, "reports.html", reports=queries.list_reports(service, only, cursor, _PAGE_SIZE))
