"""Maintainers list, approve and discard the replies that review mode holds back."""

from dataclasses import replace
from datetime import UTC, datetime

from sqlalchemy.orm import Session

from app.bots.queueing import announce
from app.errors import NotFound
from app.service import Service
from app.store import reports
from app.store.forums import forum_jobs, held_replies
from app.store.forums.held_replies import HeldReply, ReplyState

_NOT_HELD = "No such reply is waiting. It may have been decided already, or replaced because its thread changed."

_RERUN = "The report is being run again. This text is posted only if the runs leave it as it is."
_QUEUED = "It waits for the bot's next look at the thread."


def list_held(service: Service, limit: int = 200) -> list[HeldReply]:
    """Oldest first."""
    with service.database.read() as session:
        return _explained(session, held_replies.undecided(session, limit))


def list_decided(service: Service, limit: int = 50) -> list[HeldReply]:
    """Those that no longer wait for a maintainer: the ones still to be posted, then the latest."""
    with service.database.read() as session:
        return _explained(session, held_replies.decided(session, limit))


def find(service: Service, reply_id: str) -> HeldReply | None:
    with service.database.read() as session:
        return held_replies.get(session, reply_id)


def approve(service: Service, reply_id: str) -> HeldReply:
    """Have exactly this text posted. Should the thread change first, the new text is held in its place."""
    with service.database.write() as session:
        reply = held_replies.decide(session, reply_id, datetime.now(UTC), approved=True)
        if reply is None:
            raise NotFound(_NOT_HELD)
        job = forum_jobs.ask(session, reply.forum, reply.key, datetime.now(UTC))
        [reply] = _explained(session, [reply])
    announce(service, [job])
    return reply


def discard(service: Service, reply_id: str) -> None:
    """No reply is offered for the thread again until the findings change."""
    with service.database.write() as session:
        if held_replies.decide(session, reply_id, datetime.now(UTC), approved=False) is None:
            raise NotFound(_NOT_HELD)


def _explained(session: Session, replies: list[HeldReply]) -> list[HeldReply]:
    progress = reports.progress(session, [reply.report_id for reply in replies])

    def reason(reply: HeldReply) -> str:
        if reply.state in (ReplyState.WAITING, ReplyState.APPROVED) and not progress[reply.report_id].status.ended:
            return _RERUN
        return reply.reason or (_QUEUED if reply.state is ReplyState.APPROVED else "")

    return [replace(reply, reason=reason(reply)) for reply in replies]
