"""The forum bots' tables. A change here needs a migration, as in `models`."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from app.store import formats
from app.store.columns import Document
from app.store.models import Base


@dataclass(frozen=True)
class Memory:
    """What a bot keeps of a thread between visits. Text is kept as digests, so none of it outlives the report."""

    # The reporter's posts when they were last read, and when a draft was last made of them.
    read: str | None = None
    learned: str | None = None

    # Maintainers' commands: those obeyed, and what they left in force.
    obeyed: tuple[str, ...] = ()
    stopped: bool = False
    summoned: bool = False
    tests: tuple[tuple[str, str], ...] = ()
    command_not_understood: bool = False

    # `posted` once the forum has taken a reply, if only into its moderation queue.
    # `unsure_until` is set while an attempt to post may or may not have arrived.
    # `known_issue` is the one that the reply names.
    # `outdated` from a change of the reporter's posts, or a command, until the reply has caught up with it.
    posted: bool = False
    unsure_until: datetime | None = None
    reply_id: str | None = None
    sent: str | None = None
    known_issue: str | None = None
    outdated: bool = False
    printed: str | None = None
    label: str | None = None

    # Whether a post of its own has told of the release that fixes the report.
    announced: bool = False


class ForumJobRow(Base):
    """A visit to a thread, or a poll, that is still to do. `asked` grows with each request for it."""

    __tablename__ = "forum_jobs"
    __table_args__ = (UniqueConstraint("forum", "key"),)

    id: Mapped[str] = mapped_column(primary_key=True)
    forum: Mapped[str]
    key: Mapped[str]
    asked: Mapped[int]
    attempt: Mapped[int]
    failures: Mapped[int]
    due_at: Mapped[datetime] = mapped_column(index=True)
    send_at: Mapped[datetime] = mapped_column(index=True)
    lease_until: Mapped[datetime | None]


class ForumThreadRow(Base):
    """`answered_revision` is the last of the report's revisions whose end a visit has seen."""

    __tablename__ = "forum_threads"

    forum: Mapped[str] = mapped_column(primary_key=True)
    key: Mapped[str] = mapped_column(primary_key=True)
    report_id: Mapped[str | None] = mapped_column(ForeignKey("reports.id", ondelete="SET NULL"), index=True)
    answered_revision: Mapped[int]
    visited_at: Mapped[datetime]
    memory: Mapped[Memory] = mapped_column(Document(Memory, formats.MEMORY))


class HeldReplyRow(Base):
    """Each text has an id of its own, so an approval holds only for the text that was shown. See `HeldReply`."""

    __tablename__ = "held_replies"

    id: Mapped[str] = mapped_column(primary_key=True)
    report_id: Mapped[str] = mapped_column(ForeignKey("reports.id", ondelete="CASCADE"), unique=True)
    forum: Mapped[str]
    key: Mapped[str]
    thread_title: Mapped[str]
    thread_url: Mapped[str]
    body: Mapped[str]
    is_edit: Mapped[bool]
    approved: Mapped[bool | None]
    created_at: Mapped[datetime]
    gist: Mapped[str] = mapped_column(server_default="")
    reason: Mapped[str] = mapped_column(server_default="")
    posted: Mapped[bool | None]
    decided_at: Mapped[datetime | None]


class ForumMarkRow(Base):
    """A place to go on from: that of a poll or an import, or the end of a rate limit."""

    __tablename__ = "forum_marks"

    name: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[str]
