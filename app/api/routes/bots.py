"""The forums' webhooks, and the replies that review mode holds."""

from datetime import datetime

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from app.api.dependencies import KeyHolder, TheService
from app.api.problems import documented
from app.api.schemas.parts import Schema
from app.bots import hooks, review
from app.service import Service
from app.store.forums.held_replies import ReplyState

hook_router = APIRouter(prefix="/hooks", tags=["bots"], responses=documented(401, 404, 422))
router = APIRouter(prefix="/replies", tags=["bots"])


class Acknowledgement(Schema):
    queued: bool = Field(description="False for an event that the bot has no use for")


class HeldReply(Schema):
    id: str = Field(description="Names this very text. Another text for the thread has another id")
    report_id: str
    forum: str
    thread_title: str
    thread_url: str
    body: str = Field(description="Markdown, as it would be posted. Empty once the bot is done with it")
    is_edit: bool = Field(description="Whether it would replace a reply that is there")
    created_at: datetime
    state: ReplyState
    reason: str = Field(description="Why it is in that state, or an empty string")


@hook_router.post("/discourse")
async def discourse_hook(request: Request, service: TheService) -> Acknowledgement:
    """A Discourse webhook, signed with `REPROBOT_DISCOURSE_WEBHOOK_SECRET`."""
    return await _receive(request, service, hooks.DISCOURSE)


@hook_router.post("/github")
async def github_hook(request: Request, service: TheService) -> Acknowledgement:
    """A GitHub webhook, signed with `REPROBOT_GITHUB_WEBHOOK_SECRET`."""
    return await _receive(request, service, hooks.GITHUB)


@router.get("", responses=documented(401))
def list_held_replies(service: TheService, _: KeyHolder, decided: bool = False) -> list[HeldReply]:
    """The 200 that have waited longest for a maintainer. With `decided`, the last 50 that no longer do."""
    return [HeldReply.of(reply) for reply in (review.list_decided if decided else review.list_held)(service)]


@router.post("/{reply_id}/approve", status_code=202, responses=documented(401, 404))
def approve_reply(reply_id: str, service: TheService, _: KeyHolder) -> HeldReply:
    """Have the reply posted."""
    return HeldReply.of(review.approve(service, reply_id))


@router.post("/{reply_id}/discard", status_code=204, responses=documented(401, 404))
def discard_reply(reply_id: str, service: TheService, _: KeyHolder) -> None:
    """Throw the reply away."""
    review.discard(service, reply_id)


async def _receive(request: Request, service: Service, hook: hooks.Hook) -> Acknowledgement:
    settings, body = request.app.state.bot_settings, await request.body()
    return Acknowledgement(
        queued=await run_in_threadpool(hooks.receive, service, settings, hook, request.headers, body)
    )
