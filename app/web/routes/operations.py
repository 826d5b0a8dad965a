"""The workers' load, and the replies that wait for a maintainer."""

from contextlib import suppress

from fastapi import APIRouter, Request, Response

from app.api.dependencies import TheService
from app.bots import review
from app.errors import NotFound
from app.jobs import workload
from app.service import Service
from app.web.addresses import see_other
from app.web.rendering import render
from app.web.visitors import ActingMaintainer, Maintainer

router = APIRouter()


@router.get("/workers")
def workers_page(request: Request, service: TheService, _: Maintainer) -> Response:
    return render(request, "workers.html", load=workload.current(service))


@router.get("/replies")
def replies_page(request: Request, service: TheService, _: Maintainer) -> Response:
    return render(request, "replies.html", replies=review.list_held(service), decided=review.list_decided(service))


@router.post("/replies/{reply_id}/approve")
def approve_held_reply(request: Request, reply_id: str, service: TheService, _: ActingMaintainer) -> Response:
    with suppress(NotFound):
        review.approve(service, reply_id)
    return _after_deciding(request, service, reply_id, approved=True)


@router.post("/replies/{reply_id}/discard")
def discard_held_reply(request: Request, reply_id: str, service: TheService, _: ActingMaintainer) -> Response:
    with suppress(NotFound):
        review.discard(service, reply_id)
    return _after_deciding(request, service, reply_id, approved=False)


def _after_deciding(request: Request, service: Service, reply_id: str, *, approved: bool) -> Response:
    """Goes by how the reply stands, so that the second request of a double click ends as the first did."""
    reply = review.find(service, reply_id)
    if reply and reply.approved is approved:
        return see_other(request, f"/replies?done={'approved' if approved else 'discarded'}")
    return see_other(request, "/replies?late=yes")
