"""One look at a thread, which brings its report and its reply into line with how it stands now.

Nothing depends on the event that led here, so events may be repeated, reordered or lost.
"""

from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from app.access.callers import Caller, digest
from app.bots import commands, delivery, report_text
from app.bots.answering import Answering
from app.bots.forum import Absence, Forum, Thread
from app.bots.learning import learn
from app.bots.ledger import Ledger
from app.bots.settings import BotSettings
from app.domain.reading import Kind
from app.errors import NoSuchReport
from app.reports import lifecycle
from app.reports.restating import restate
from app.service import Service
from app.store.forums.forum_jobs import ForumJob
from app.store.forums.forum_models import Memory
from app.triage.recognition import match_only

_DORMANT_AFTER = timedelta(days=30)
_TRIES_FOR_ATTACHMENTS = 3


class Visit:
    def __init__(self, service: Service, settings: BotSettings, forum: Forum, job: ForumJob) -> None:
        self._service, self._settings, self._forum, self._job = service, settings, forum, job
        # Anyone can post in a forum, so its reports get a stranger's packages, whoever asks for the run.
        self._caller = Caller(f"forum {forum.name}", trusted=False)
        self._ledger = Ledger(service, job)
        self._answering = Answering(service, settings, forum, self._ledger)

    def run(self) -> None:
        if not (thread := self.read(commands.Orders())):
            return
        if report := self._ledger.report():
            self._answering.answer(thread, report)
        if thread.resolution != self._ledger.memory.learned:
            learn(self._service, self._forum, thread)
            self._ledger.remember(replace(self._ledger.memory, learned=thread.resolution))

    def read(self, asked: commands.Orders) -> Thread | None:
        """Bring the report into line, and post nothing. `asked` holds where the thread has no new command.

        Returns the thread if it may be answered.
        """
        thread = self._forum.fetch(self._job.key)
        if thread is Absence.DELETED:
            self._forget()
            self._answering.withdraw(self._job.key)
            return None
        if thread is Absence.OFF_LIMITS or thread.opening.by_bot or thread.opening.own:
            self._answering.close_held("The thread is no longer one that the bot may answer.")
            return None
        memory, orders = commands.obey(self._ledger.memory, thread, self._forum)
        memory = delivery.reconciled(memory, thread, start_over=orders.again)
        if memory.stopped:
            self._ledger.remember(memory)
            self._answering.close_held("A maintainer told the bot to stop.")
            return None
        self._triage(thread, memory, orders if orders.again else asked)
        return thread

    def _triage(self, thread: Thread, memory: Memory, orders: commands.Orders) -> None:
        """`memory` is kept only once its commands have taken effect, so that a crash loses none."""
        texts = report_text.posts_of(thread)
        read, report_id = digest(repr(texts)), self._ledger.report_id
        is_over = thread.settled or thread.active_at - report_text.last_written(thread) > _DORMANT_AFTER
        is_wanted = bool(report_id) or memory.posted or memory.summoned or orders.again or not is_over
        if not (texts and is_wanted and (orders.again or read != memory.read)):
            self._ledger.remember(memory)
            return
        patient, project = self._job.failures < _TRIES_FOR_ATTACHMENTS, self._settings.project_of(thread.places)
        submission = report_text.submission_of(self._forum, thread, project, patient=patient)
        submission = replace(submission, matrix=commands.matrix_of(memory.tests), candidates=orders.candidates)
        caller = replace(self._caller, maintainer=orders.again)
        if report_id:
            restate(self._service, report_id, submission, caller, afresh=orders.again)
        elif memory.summoned or match_only(self._service.matcher, submission)[0].kind is Kind.FAILURE:
            # With this key, a visit that crashes here finds the same report the next time.
            once = digest(repr((thread.key, submission)))
            report_id = lifecycle.submit(self._service, submission, caller, once).report.id
        self._ledger.follow(report_id, replace(memory, read=read, outdated=memory.posted))

    def _forget(self) -> None:
        if self._ledger.report_id:
            with suppress(NoSuchReport):
                lifecycle.delete(self._service, self._ledger.report_id)
        self._ledger.remember(replace(self._ledger.memory, read=None, known_issue=None))
