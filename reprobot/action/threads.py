"""Brings one issue's reply up to date, with a database that begins empty."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial

from app.access.callers import Caller
from app.bots import commands
from app.bots.delivery import Unsettled, own_reply
from app.bots.forum import Absence, Forum, Thread
from app.bots.patience import patiently
from app.bots.queueing import after
from app.bots.settings import BotSettings
from app.bots.visit import Visit
from app.replies import posts
from app.reports import lifecycle, queries
from app.store.forums import forum_jobs, forum_threads
from app.store.forums.forum_models import Memory
from app.store.records import Report
from reprobot.action.events import Task
from reprobot.importing import tell
from reprobot.throwaway import ThrowawayService

_WATCHER = Caller("watch", trusted=False)


@dataclass(frozen=True)
class Threads:
    """`fetch_pull` brings a pull request into the checkout."""

    desk: ThrowawayService
    settings: BotSettings
    forum: Forum
    fetch_pull: Callable[[int], None]

    def read(self, key: str) -> Thread | None:
        thread = patiently(partial(self.forum.fetch, key), tell, self.desk.service.settings.retry_seconds)
        return None if isinstance(thread, Absence) else thread

    def answer(self, thread: Thread, task: Task, new_release: str | None = None) -> Report | None:
        """None where the thread has no report. The reply is written once, when the runs have ended."""
        service, before = self.desk.service, self._recalled(thread, task.comment)
        memory, orders = commands.obey(before, thread, self.forum)
        is_a_command = any(post.id == task.comment and post.author != thread.opening.author for post in thread.replies)
        if memory.stopped or (is_a_command and memory == before):
            return None
        asked = commands.Orders(True, (f"#{task.pull}",)) if task.pull else commands.Orders()
        for candidate in (*orders.candidates, *asked.candidates):
            if candidate.startswith("#"):
                self.fetch_pull(int(candidate[1:]))
        with service.database.write() as session:
            forum_threads.save(session, self.forum.name, thread.key, forum_threads.Followed(memory=before), _now())
        if not (report_id := self._visit(thread.key, lambda visit: visit.read(asked))):
            return None
        if new_release:
            lifecycle.rerun(service, report_id, _WATCHER, new_release=new_release)
        report = self.desk.finished(queries.get_report(service, report_id))
        # A fault of this job is no reason to replace a good reply.
        if task.may_write and not report.error:
            self._visit(thread.key, Visit.run)
        return report

    def _recalled(self, thread: Thread, new_comment: str | None) -> Memory:
        """Earlier commands stay in force but start no build: a pull request may have other code by now."""
        earlier = replace(thread, replies=tuple(post for post in thread.replies if post.id != new_comment))
        announced = any(post.own and post.text.endswith(posts.ANNOUNCEMENT_MARKER) for post in thread.replies)
        memory = Memory(learned=thread.resolution, announced=announced)
        return commands.obey(memory, earlier, self.forum)[0]

    def _visit(self, key: str, do: Callable[[Visit], object]) -> str | None:
        """Returns the id of the thread's report."""
        service = self.desk.service
        with service.database.write() as session:
            asked = forum_jobs.ask(session, self.forum.name, key, _now())
            job = forum_jobs.claim(session, asked.id, _now(), after(service.settings.lease_seconds))
        assert job

        def settled() -> None:
            try:
                do(Visit(service, self.settings, self.forum, job))
            except Unsettled as unsettled:
                time.sleep(max(0, (unsettled.until - _now()).total_seconds()))
                settled()

        patiently(settled, tell, service.settings.retry_seconds)
        with service.database.write() as session:
            forum_jobs.release(session, job, None)
            followed = forum_threads.get(session, self.forum.name, key)
        return followed.report_id if followed else None


def awaits_a_release(thread: Thread, released_at: datetime | None) -> bool:
    """Whether its reply says that the report is reproduced and unfixed, and was last written before that time."""
    reply = own_reply(thread, Memory())
    if not reply or thread.settled or not posts.is_of_an_unfixed_report(reply.text):
        return False
    return released_at is None or (reply.edited_at or reply.created_at) < released_at


def _now() -> datetime:
    return datetime.now(UTC)
