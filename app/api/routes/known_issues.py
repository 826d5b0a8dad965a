"""The catalog, which all may read and key holders may write."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from app.api.dependencies import KeyHolder, TheService
from app.api.problems import documented
from app.api.schemas.listings import KnownIssueList
from app.catalog import KnownIssue
from app.curation import entries, known_issues
from app.reports import feedback

router = APIRouter(tags=["known issues"])


@router.get("/known-issues", responses=documented(422))
def search_known_issues(
    service: TheService,
    q: Annotated[
        str, Query(max_length=known_issues.MAX_QUERY_LENGTH, description="An error, or words that must all appear")
    ] = "",
    package: str | None = None,
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int, Query(ge=1, le=200)] = 50,
) -> KnownIssueList:
    """The entries that recognise the text as an error, then those that hold all its words."""
    found = known_issues.look_up(service.matcher, q, package)
    return KnownIssueList(items=found[offset : offset + limit], total=len(found))


@router.get("/known-issues/{issue_id}", responses=documented(404))
def get_known_issue(issue_id: str, service: TheService) -> KnownIssue:
    """One entry, with its proof, and its fixes in the order that feedback gives them."""
    return feedback.in_voted_order(service, known_issues.find(service.matcher.known_issues, issue_id))


@router.post("/known-issues", status_code=201, responses=documented(401, 409, 422))
def create_known_issue(
    issue: KnownIssue, service: TheService, _: KeyHolder, request: Request, response: Response
) -> KnownIssue:
    """Add an entry, which matches at once. It must match its own examples and none of its look-alikes."""
    entries.create(service, issue)
    response.headers["Location"] = request.url_for("get_known_issue", issue_id=issue.id).path
    return issue


@router.put("/known-issues/{issue_id}", responses=documented(401, 404, 422))
def replace_known_issue(issue_id: str, issue: KnownIssue, service: TheService, _: KeyHolder) -> KnownIssue:
    """Replace an entry, even a shipped one. Upgrades keep the replacement."""
    entries.replace(service, issue_id, issue)
    return issue


@router.delete("/known-issues/{issue_id}", status_code=204, responses=documented(401, 404, 409))
def delete_known_issue(issue_id: str, service: TheService, _: KeyHolder) -> None:
    """Delete a maintainers' entry. If it replaced a shipped one, that one is back."""
    entries.delete(service, issue_id)
