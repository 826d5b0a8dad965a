"""What the core knows of a forum. Each forum's own package turns its API into these terms."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto
from typing import Protocol

from app.domain.findings import Verdict


@dataclass(frozen=True)
class Post:
    """`author` is None for a deleted account. `own` marks the bot's account, and `by_bot` any other robot's.

    `by_maintainer` is what the post itself shows, which `Forum.is_by_maintainer` may add to.
    """

    id: str
    author: str | None
    text: str
    created_at: datetime
    edited_at: datetime | None = None
    by_maintainer: bool = False
    by_bot: bool = False
    own: bool = False


@dataclass(frozen=True)
class Thread:
    """Only what every reader of the thread can see.

    `key` names it in jobs and `handle` to the forum's API. It is `settled` when closed, locked or answered.
    `resolution` is set when it may have a solution, and differs for another solution.
    `has_queued_reply` when a post of the bot's waits for a moderator.
    `places` name where it was posted: its repository as `owner/name`, or its category's id and slug.
    """

    key: str
    handle: str
    title: str
    url: str
    opening: Post
    replies: tuple[Post, ...]
    active_at: datetime
    settled: bool = False
    resolution: str | None = None
    has_queued_reply: bool = False
    places: tuple[str, ...] = ()

    @property
    def accepted_answer(self) -> str | None:
        """For forums whose `resolution` is a post's id."""
        return next((post.text for post in self.replies if post.id == self.resolution and not post.own), None)


class Absence(Enum):
    DELETED = auto()
    OFF_LIMITS = auto()


@dataclass(frozen=True)
class Attachment:
    """`url` is built from the forum's configured address, never copied from a post."""

    name: str
    url: str


@dataclass(frozen=True)
class Listing:
    """Keys of threads, and the mark from which to ask for more."""

    keys: Sequence[str]
    mark: str | None


@dataclass(frozen=True)
class Event:
    """What a webhook says. Unless it `opens`, it matters only for a thread that the bot already follows."""

    key: str
    opens: bool


class Forum(Protocol):
    """Any call may raise a `ForumError`."""

    name: str
    post_length: int

    def account(self) -> str | None:
        """The bot's user name, where the forum tells it."""

    def fetch(self, key: str) -> Thread | Absence:
        """A thread that is missing counts as deleted only when the bot can still read the place where it was."""

    def is_by_maintainer(self, thread: Thread, post: Post) -> bool:
        """This may cost a call, so ask only about posts for which it matters."""

    def attachments(self, text: str) -> list[Attachment]:
        """The files in the forum's own storage that a post links to."""

    def download(self, attachment: Attachment, limit: int) -> bytes | None:
        """None for a file of more than `limit` bytes."""

    def reply(self, thread: Thread, body: str) -> str | None:
        """Return the new post's id, or None when it went to a moderation queue."""

    def edit(self, key: str, reply_id: str, body: str) -> None:
        """Raises `TooLateToEdit` when the reply can only be removed, and `NotThere` when it is gone."""

    def remove(self, key: str, reply_id: str) -> None:
        """Delete a reply that it is too late to edit."""

    def label(self, thread: Thread, verdict: Verdict | None, present: str | None) -> str | None:
        """Put the verdict's label in the place of the `present` one, and return the label that the thread now has."""

    def solution(self, thread: Thread) -> str | None:
        """The text of the accepted answer or the closing fix. The bot learns nothing from its own replies."""

    def feeds(self) -> Sequence[str]:
        """The names of the lists that a poll reads."""

    def changed(self, feed: str, mark: str | None) -> Listing:
        """The threads with activity since the mark. Without a mark there are none, so old threads are left alone."""

    def solved(self, feed: str, mark: str | None) -> Listing:
        """A page of threads that may have a solution. The last page has no mark."""

    def unsettled(self, feed: str, mark: str | None) -> Listing:
        """A page of the issues or topics that are still open. The last page has no mark."""

    def close(self) -> None: ...
