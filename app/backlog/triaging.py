"""Goes through the open threads. Each row is stored as it is made, so that an interrupted pass goes on from there."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from pydantic import TypeAdapter

from app.access.callers import Caller, digest
from app.backlog.rows import Row, row_of, unread
from app.bots.connection import Refused
from app.bots.forum import Absence, Forum
from app.bots.patience import open_threads, patiently
from app.bots.report_text import submission_of
from app.bots.settings import BotSettings
from app.domain.errors import RefusedInput
from app.reports import lifecycle
from app.service import Service
from app.store.forums import forum_threads
from app.store.records import Report

_ROW = TypeAdapter(Row)
# The posts are strangers', whoever runs the command.
_CALLER = Caller("backlog", trusted=False)


@dataclass(frozen=True)
class Backlog:
    """`service` is the backlog's own. `finish` runs a report to its end, and `tell` gets each sentence of progress."""

    service: Service
    settings: BotSettings
    forum: Forum
    project: str | None
    finish: Callable[[Report], Report]
    tell: Callable[[str], None]

    def rows(self) -> Iterator[Row]:
        keys = open_threads(self.forum, self.tell, self.service.settings.retry_seconds)
        for number, key in enumerate(keys, start=1):
            with self.service.database.read() as session:
                stored = forum_threads.mark(session, key)
            if stored:
                yield _ROW.validate_json(stored)
            elif row := self._triaged(key):
                with self.service.database.write() as session:
                    forum_threads.set_mark(session, key, _ROW.dump_json(row).decode())
                self.tell(f"{number} of {len(keys)}: {row.number} {row.action_label or row.verdict}")
                yield row

    def _triaged(self, key: str) -> Row | None:
        try:
            thread = patiently(partial(self.forum.fetch, key), self.tell, self.service.settings.retry_seconds)
        except Refused as refusal:
            self.tell(f"Skipped {key}. {refusal}")
            return None
        if isinstance(thread, Absence) or thread.settled or thread.opening.by_bot:
            return None
        project = self.project or self.settings.project_of(thread.places)
        submission = submission_of(self.forum, thread, project, patient=False)
        try:
            report = lifecycle.submit(self.service, submission, _CALLER, digest(repr((key, submission)))).report
        except RefusedInput as refusal:
            return unread(thread, str(refusal))
        return row_of(thread, self.finish(report))
