"""Doing one job of the `forums` queue, and deciding when one that failed is tried again."""

import logging
from datetime import UTC, datetime

from app.bots import queueing
from app.bots.connection import ForumError, Outage, RateLimited
from app.bots.delivery import Unsettled
from app.bots.discourse.client import Discourse
from app.bots.forum import Forum
from app.bots.github.client import GitHub
from app.bots.polling import POLL, poll
from app.bots.queueing import after
from app.bots.settings import BotSettings
from app.bots.visit import Visit
from app.service import Service
from app.store.database import DatabaseUnavailable
from app.store.forums import forum_jobs, forum_threads, held_replies
from app.store.forums.forum_jobs import ForumJob
from app.store.jobs import LeaseLost

log = logging.getLogger(__name__)

_HOUR = 3600
# With the back-off, about a day in which to mend a key or a permission.
_MAX_REFUSALS = 32


def configured_forums(settings: BotSettings) -> list[Forum]:
    """Those for which there are credentials."""
    discourse: list[Forum] = [Discourse(settings)] if settings.discourse_api_key else []
    return [*discourse, GitHub(settings)] if settings.has_github_credentials else discourse


class Bots:
    """Safe to share between threads."""

    def __init__(self, service: Service, settings: BotSettings) -> None:
        self._service = service
        self._settings = settings
        self._forums = {forum.name: forum for forum in configured_forums(settings)}

    def start_polling(self) -> None:
        """A poll queues the next itself."""
        for name in self._forums if self._settings.bot_poll_seconds else ():
            queueing.ask(self._service, name, [POLL])

    def next_due(self) -> str | None:
        with self._service.database.read() as session:
            return forum_jobs.next_due(session, datetime.now(UTC))

    def claim(self, job_id: str) -> ForumJob | None:
        with self._service.database.write() as session:
            return forum_jobs.claim(session, job_id, datetime.now(UTC), after(self._service.settings.lease_seconds))

    def heartbeat(self, job: ForumJob) -> None:
        with self._service.database.write() as session:
            forum_jobs.extend(session, job, after(self._service.settings.lease_seconds))

    def work(self, job: ForumJob) -> None:
        """Do a claimed job, and end it or put it back. If this raises, the lease runs out and the job returns."""
        failed, delay = True, ""
        try:
            again_at, failed = self._do(job), False
        except Unsettled as unsettled:
            again_at, failed = unsettled.until, False
            delay = "An attempt to post it got no answer. The bot will look whether it arrived."
        except RateLimited as limit:
            log.warning("%s", limit)
            again_at, failed = self._pause(job.forum, limit.seconds), False
            delay = str(limit)
        except (Outage, DatabaseUnavailable) as error:
            log.warning("The job will be tried again. %s", error)
            again_at = self._backed_off(job)
            delay = f"{error} The bot will try again." if isinstance(error, Outage) else ""
        except LeaseLost:
            raise
        except Exception as error:
            again_at = self._backed_off(job) if job.failures < _MAX_REFUSALS or job.key == POLL else None
            plan = "will try again" if again_at else "gave up until the thread changes"
            log.error("%s %s: %s. %s", job.forum, job.key, plan, error, exc_info=not isinstance(error, ForumError))
            cause = f"The forum refused: {error}" if isinstance(error, ForumError) else "The bot failed. See its log"
            delay = f"{cause.rstrip('.')}. The bot {plan}."
        with self._service.database.write() as session:
            forum_jobs.release(session, job, again_at, failed=failed)
            if delay:
                held_replies.explain_delay(session, job.forum, job.key, delay)

    def close(self) -> None:
        for forum in self._forums.values():
            forum.close()

    def _do(self, job: ForumJob) -> datetime | None:
        """Returns when to do it again, if ever."""
        forum = self._forums.get(job.forum)
        if job.key == POLL and not (forum and self._settings.bot_poll_seconds):
            return None
        if forum is None:
            raise Outage(f"This process has no credentials for {job.forum}.")
        with self._service.database.read() as session:
            paused_until = forum_threads.mark(session, f"pause {job.forum}")
        if paused_until and datetime.fromisoformat(paused_until) > datetime.now(UTC):
            return datetime.fromisoformat(paused_until)
        if job.key == POLL:
            poll(self._service, forum)
            return after(self._settings.bot_poll_seconds)
        Visit(self._service, self._settings, forum, job).run()
        return None

    def _pause(self, forum: str, seconds: float) -> datetime:
        """Hold back all of the forum's jobs. A wait of over an hour is a daily quota, as on edits, and holds one."""
        until = after(seconds)
        if seconds <= _HOUR:
            with self._service.database.write() as session:
                forum_threads.set_mark(session, f"pause {forum}", until.isoformat())
        return until

    def _backed_off(self, job: ForumJob) -> datetime:
        return after(min(self._service.settings.retry_seconds * 2 ** min(job.failures, 20), _HOUR))
