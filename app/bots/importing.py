"""Drafting known issues from all of a forum's solved threads."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from app.bots.connection import Refused
from app.bots.forum import Absence, Forum
from app.bots.learning import learn
from app.bots.patience import patiently
from app.service import Service
from app.store.forums import forum_threads

T = TypeVar("T")


@dataclass(frozen=True)
class Imported:
    """One thread that was read, with the id of the draft that it went into."""

    key: str
    draft_id: str | None


@dataclass(frozen=True)
class Import:
    """`tell` gets a sentence whenever the import resumes, waits or skips a thread."""

    service: Service
    forum: Forum
    tell: Callable[[str], None]

    def run(self, *, restart: bool) -> Iterator[Imported]:
        """Go on from the page at which an unfinished import stopped. Reading a thread twice changes nothing."""
        feeds = self.forum.feeds()
        marks = {feed: None if restart else self._mark(feed) for feed in feeds}
        # The feed that has a mark is the one that was cut short, and those before it are done.
        start = next((index for index, feed in enumerate(feeds) if marks[feed] is not None), None)
        if start is not None:
            self.tell("Going on from where the last import stopped.")
        for feed in feeds[start:]:
            mark: str | None = marks[feed] or ""
            while mark is not None:
                self._set_mark(feed, mark)
                page = self._patiently(partial(self.forum.solved, feed, mark or None))
                yield from map(self._thread, page.keys)
                mark = page.mark
            self._set_mark(feed, None)

    def _thread(self, key: str) -> Imported:
        def draft_id() -> str | None:
            thread = self.forum.fetch(key)
            draft = None if isinstance(thread, Absence) else learn(self.service, self.forum, thread)
            return draft.id if draft else None

        try:
            return Imported(key, self._patiently(draft_id))
        except Refused as refusal:
            self.tell(f"Skipped {key}. {refusal}")
            return Imported(key, None)

    def _patiently(self, call: Callable[[], T]) -> T:
        return patiently(call, self.tell, self.service.settings.retry_seconds)

    def _mark(self, feed: str) -> str | None:
        with self.service.database.read() as session:
            return forum_threads.mark(session, f"import {self.forum.name} {feed}")

    def _set_mark(self, feed: str, mark: str | None) -> None:
        with self.service.database.write() as session:
            forum_threads.set_mark(session, f"import {self.forum.name} {feed}", mark)
