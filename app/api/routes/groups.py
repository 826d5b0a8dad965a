"""Groups of duplicates, for key holders."""

from collections.abc import Callable

from fastapi import APIRouter, Request, Response

from app.api.dependencies import Cursor, KeyHolder, Limit, PageUrl, TheService
from app.api.problems import documented
from app.api.schemas.curation import Group, GroupDetail, GroupPage, Merge, Split
from app.api.schemas.listings import ReportSummary
from app.curation import groups
from app.domain.action import ActionKind
from app.domain.findings import Blame, Verdict
from app.domain.symptom import SymptomKind

router = APIRouter(tags=["groups"])


@router.get("/groups", responses=documented(401, 422))
def list_groups(
    service: TheService,
    _: KeyHolder,
    sort: groups.GroupOrder = groups.GroupOrder.RECENT,
    package: str | None = None,
    verdict: Verdict | None = None,
    action: ActionKind | None = None,
    symptom: SymptomKind | None = None,
    blame: Blame | None = None,
    state: groups.GroupState | None = None,
    cursor: Cursor = None,
    limit: Limit = 50,
) -> GroupPage:
    """The most recently or the most often reported first."""
    only = groups.GroupFilter(package, verdict, action, symptom, blame, state)
    return GroupPage.of(groups.list_groups(service, only, sort, cursor, limit))


@router.get("/groups/{group_id}", responses=documented(401, 404))
def get_group(group_id: str, service: TheService, _: KeyHolder, page_url: PageUrl) -> GroupDetail:
    """The id of a group that was merged gives the group that took it in."""
    return _detail_json(groups.get_group(service, group_id), page_url)


@router.put("/groups/{group_id}/handled", status_code=204, responses=documented(401, 404))
def mark_group_handled(group_id: str, service: TheService, _: KeyHolder) -> None:
    """Take the group out of the open ones, until it has a new report or suggests another action."""
    groups.mark_handled(service, group_id)


@router.delete("/groups/{group_id}/handled", status_code=204, responses=documented(401, 404))
def reopen_group(group_id: str, service: TheService, _: KeyHolder) -> None:
    """Put the group back among the open ones."""
    groups.reopen(service, group_id)


@router.post("/groups/{group_id}/merge", responses=documented(401, 404, 422))
def merge_group(group_id: str, given: Merge, service: TheService, _: KeyHolder, page_url: PageUrl) -> GroupDetail:
    """Move this group's reports into another, where later reports with its signatures land too."""
    return _detail_json(groups.merge(service, group_id, into=given.into), page_url)


@router.post("/groups/{group_id}/split", status_code=201, responses=documented(401, 404, 422))
def split_group(
    group_id: str,
    given: Split,
    service: TheService,
    _: KeyHolder,
    page_url: PageUrl,
    request: Request,
    response: Response,
) -> GroupDetail:
    """Move reports to a new group, where they stay through reruns."""
    detail = groups.split(service, group_id, given.reports, given.fingerprints)
    response.headers["Location"] = request.url_for("get_group", group_id=detail.group.id).path
    return _detail_json(detail, page_url)


def _detail_json(detail: groups.GroupDetail, page_url: Callable[[str], str]) -> GroupDetail:
    examples = [ReportSummary.of(each, url=page_url(each.id)) for each in detail.examples]
    return GroupDetail.of(detail, examples=examples, **dict(Group.of(detail.group)))
