"""The catalog, for anyone to read."""

from collections import Counter
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from app.api.dependencies import TheService
from app.catalog.recordings import recording_of
from app.curation import known_issues
from app.reports import feedback
from app.web.rendering import render

router = APIRouter(prefix="/known-issues")

_PAGE_SIZE = 25


@router.get("")
def search_page(
    request: Request,
    service: TheService,
    q: Annotated[str, Query(max_length=known_issues.MAX_QUERY_LENGTH)] = "",
    package: str = "",
    offset: Annotated[int, Query(ge=0)] = 0,
) -> Response:
    issues = service.matcher.known_issues
    found = known_issues.look_up(service.matcher, q, package or None)
    return render(
        request,
        "known_issues.html",
        issues=found[offset : offset + _PAGE_SIZE],
        total=len(found),
        offset=offset,
        page_size=_PAGE_SIZE,
        packages=Counter(issue.package for issue in issues),
    )


@router.get("/{issue_id}")
def known_issue_page(request: Request, issue_id: str, service: TheService) -> Response:
    issue = known_issues.find(service.matcher.known_issues, issue_id)
    return render(
        request, "known_issue.html", issue=feedback.in_voted_order(service, issue), recording=recording_of(issue)
    )
