"""A group of duplicates, and merging and splitting groups."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response

from app.api.dependencies import TheService
from app.curation import groups
from app.domain.errors import RefusedInput
from app.errors import NotFound
from app.reports import queries
from app.service import Service
from app.store.records import Group
from app.store.reports import ReportFilter
from app.web.addresses import see_other
from app.web.rendering import render
from app.web.visitors import ActingMaintainer, Maintainer

router = APIRouter()

_PAGE_SIZE = 30
Ticked = Annotated[tuple[str, ...], Form()]


@router.get("/inbox/merge")
def merge_page(
    request: Request, service: TheService, _: Maintainer, group: Annotated[tuple[str, ...], Query()] = ()
) -> Response:
    """Says what would be merged into what, and asks."""
    found = _largest_first(service, group)
    if len(found) < 2:
        return see_other(request, f"/groups/{found[0].id}" if found else "/inbox?ticked=few")
    return render(request, "merge.html", target=found[0], sources=found[1:])


@router.post("/inbox/merge")
def merge_ticked(
    request: Request, service: TheService, _: ActingMaintainer, group: Ticked = (), into: Annotated[str, Form()] = ""
) -> Response:
    """Into whichever has the most reports, unless `into` names one."""
    ticked = _largest_first(service, group)
    if not ticked or len(set(group) | {into} - {""}) < 2:
        raise RefusedInput("Tick at least two groups to merge.")
    target = into or ticked[0].id
    for other in ticked:
        if other.id != target:
            groups.merge(service, other.id, into=target)
    return see_other(request, f"/groups/{target}?done=merged")


@router.get("/groups/{group_id}")
def group_page(
    request: Request, group_id: str, service: TheService, _: Maintainer, cursor: str | None = None
) -> Response:
    return _group_page(request, service, group_id, cursor)


@router.get("/groups/{group_id}/merge")
def merge_group_page(request: Request, group_id: str, service: TheService, _: Maintainer, into: str = "") -> Response:
    """`into` is a group's id, or the link to its page."""
    source = groups.get_group(service, group_id).group
    target_id = _id_in(into)
    target = groups.summaries(service, [target_id]).get(target_id)
    if target is None:
        return _group_page(
            request, service, group_id, None, NotFound("That names no group. Paste the link to a group's page.")
        )
    if target.id == source.id:
        return _group_page(request, service, group_id, None, RefusedInput("That is this group. Name another one."))
    return render(request, "merge.html", target=target, sources=[source])


@router.post("/groups/{group_id}/merge")
def merge_group(
    request: Request, group_id: str, service: TheService, _: ActingMaintainer, into: Annotated[str, Form()]
) -> Response:
    return see_other(request, f"/groups/{groups.merge(service, group_id, into=_id_in(into)).group.id}?done=merged")


@router.post("/groups/{group_id}/split")
def split_group(
    request: Request,
    group_id: str,
    service: TheService,
    _: ActingMaintainer,
    report: Ticked = (),
    fingerprint: Ticked = (),
) -> Response:
    if not (report or fingerprint):
        return _group_page(request, service, group_id, None, RefusedInput("Tick what to split off."))
    try:
        new: str | None = groups.split(service, group_id, report, fingerprint).group.id
    except RefusedInput as refusal:
        # The second request of a double click finds them gone.
        if not (new := groups.split_off_to(service, group_id, report, fingerprint)):
            return _group_page(request, service, group_id, None, refusal)
    return see_other(request, f"/groups/{new}?done=split")


def _id_in(link: str) -> str:
    return link.strip().partition("?")[0].rstrip("/").rpartition("/")[2]


def _largest_first(service: Service, group_ids: Sequence[str]) -> list[Group]:
    distinct = {group.id: group for group in groups.summaries(service, group_ids[: groups.MAX_AT_ONCE]).values()}
    return sorted(distinct.values(), key=lambda group: -group.report_count)


def _group_page(
    request: Request, service: Service, group_id: str, cursor: str | None, error: Exception | None = None
) -> Response:
    detail = groups.get_group(service, group_id)
    reports = queries.list_reports(service, ReportFilter(group=detail.group.id), cursor, _PAGE_SIZE)
    alike = groups.summaries(service, [each.group for each in detail.group.possible_duplicates])
    return render(request, "group.html", error, detail=detail, reports=reports, alike=alike)
