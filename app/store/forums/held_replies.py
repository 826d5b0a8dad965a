"""Replies that review mode holds, and what became of them. A report has at most one."""

from dataclasses import asdict, dataclass, fields
from datetime import datetime
from enum import StrEnum

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from app.store import reports
from app.store.forums.forum_models import HeldReplyRow

_IS_UNDECIDED = HeldReplyRow.approved.is_(None) & HeldReplyRow.posted.is_(None)
_MAY_BE_POSTED = HeldReplyRow.approved.is_not(False) & HeldReplyRow.posted.is_(None)


class ReplyState(StrEnum):
    WAITING = "waiting"
    APPROVED = "approved"
    POSTED = "posted"
    NOT_POSTED = "not_posted"
    DISCARDED = "discarded"


@dataclass(frozen=True)
class HeldReply:
    """`body` is Markdown, as it would be posted. `is_edit` when it would replace a reply. `key` names the thread.

    `gist` is a digest of the findings that it tells of. `approved` is None until a maintainer decides, and `posted`
    until the bot is done with it. `reason` explains its state where that needs explaining.
    """

    id: str
    report_id: str
    forum: str
    key: str
    thread_title: str
    thread_url: str
    body: str
    is_edit: bool
    created_at: datetime
    approved: bool | None = None
    gist: str = ""
    reason: str = ""
    posted: bool | None = None
    decided_at: datetime | None = None

    @property
    def state(self) -> ReplyState:
        if self.posted is not None:
            return ReplyState.POSTED if self.posted else ReplyState.NOT_POSTED
        return {None: ReplyState.WAITING, True: ReplyState.APPROVED, False: ReplyState.DISCARDED}[self.approved]


def hold(session: Session, reply: HeldReply) -> None:
    if reports.lock(session, reply.report_id):
        session.execute(delete(HeldReplyRow).filter_by(report_id=reply.report_id))
        session.add(HeldReplyRow(**asdict(reply)))


def close(session: Session, report_id: str, now: datetime, *, posted: bool, reason: str) -> None:
    """The bot is done with the report's reply. Its text goes, as the thread may no longer be public."""
    still_open = update(HeldReplyRow).where(HeldReplyRow.report_id == report_id, _MAY_BE_POSTED)
    session.execute(still_open.values(posted=posted, reason=reason, body="", decided_at=now))


def explain_delay(session: Session, forum: str, key: str, reason: str) -> None:
    """Say why the thread's approved reply has not been posted yet."""
    approved = update(HeldReplyRow).filter_by(forum=forum, key=key, approved=True, posted=None)
    session.execute(approved.values(reason=reason))


def get(session: Session, reply_id: str) -> HeldReply | None:
    row = session.get(HeldReplyRow, reply_id)
    return _reply(row) if row else None


def of_report(session: Session, report_id: str) -> HeldReply | None:
    row = session.scalar(select(HeldReplyRow).where(HeldReplyRow.report_id == report_id))
    return _reply(row) if row else None


def undecided(session: Session, limit: int) -> list[HeldReply]:
    waiting = select(HeldReplyRow).where(_IS_UNDECIDED)
    return [_reply(row) for row in session.scalars(waiting.order_by(HeldReplyRow.created_at).limit(limit))]


def decided(session: Session, limit: int) -> list[HeldReply]:
    """Those that are approved and not yet posted, then the rest, the latest first."""
    order = (~_MAY_BE_POSTED, HeldReplyRow.decided_at.desc())
    return [
        _reply(row) for row in session.scalars(select(HeldReplyRow).where(~_IS_UNDECIDED).order_by(*order).limit(limit))
    ]


def decide(session: Session, reply_id: str, now: datetime, *, approved: bool) -> HeldReply | None:
    """None unless the reply was there and undecided."""
    waiting = update(HeldReplyRow).where(HeldReplyRow.id == reply_id, _IS_UNDECIDED)
    row = session.scalar(waiting.values(approved=approved, decided_at=now, reason="").returning(HeldReplyRow))
    return _reply(row) if row else None


def _reply(row: HeldReplyRow) -> HeldReply:
    return HeldReply(**{field.name: getattr(row, field.name) for field in fields(HeldReply)})
