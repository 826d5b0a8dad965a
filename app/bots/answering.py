"""What a thread's reply should say, and whether the mode lets it out."""

import secrets
from dataclasses import replace
from datetime import UTC, datetime

from app import intake
from app.access.callers import digest
from app.bots import delivery
from app.bots.connection import ForumError, TooLateToEdit
from app.bots.forum import Forum, Thread
from app.bots.ledger import Ledger
from app.bots.settings import BotSettings, Mode
from app.domain.findings import Change
from app.replies import posts
from app.replies.answer import Answer
from app.reports.answers import advice_on, answer_of
from app.service import Service
from app.store.forums import held_replies
from app.store.records import Report


class Answering:
    """Make it before the thread is fetched, as what the thread lacks proves nothing about any later time."""

    def __init__(self, service: Service, settings: BotSettings, forum: Forum, ledger: Ledger) -> None:
        self._service, self._settings, self._forum, self._ledger = service, settings, forum, ledger
        self._seen_at = datetime.now(UTC)

    def answer(self, thread: Thread, report: Report) -> None:
        memory = self._ledger.memory
        body = self._body(thread, report)
        if body and not delivery.is_current(memory, body):
            if not self._is_cleared(thread, report, body):
                return
            if memory.posted:
                self._edit(thread, body)
            else:
                self._post(thread, body)
        if body:
            outdated = self._ledger.memory.outdated and not report.status.ended
            self._ledger.remember(replace(self._ledger.memory, known_issue=_known_issue(report), outdated=outdated))
        self.drop_held()
        if body and self._settings.bot_announce_fixes and self._settings.bot_mode is Mode.POST:
            self._announce(thread, report)
        may_label = self._settings.bot_mode is Mode.POST or (self._settings.bot_mode is Mode.REVIEW and body)
        if may_label and report.status.ended and not report.error:
            label = self._forum.label(thread, report.findings.verdict, memory.label)
            self._ledger.remember(replace(self._ledger.memory, label=label))

    def _announce(self, thread: Thread, report: Report) -> None:
        """It is written down first, and only a sure failure undoes that: a second post is worse than none."""
        memory, fixed = self._ledger.memory, report.findings.boundary(Change.FIXED)
        if not (fixed and report.case.new_release and report.status.ended) or memory.announced or thread.settled:
            return
        self._ledger.remember(replace(memory, announced=True))
        try:
            self._forum.reply(thread, posts.write_announcement(fixed))
        except ForumError as error:
            self._ledger.remember(replace(memory, announced=error.unsure))
            raise

    def _post(self, thread: Thread, body: str) -> None:
        timeout = self._settings.bot_timeout_seconds
        delivery.post(self._forum, self._ledger, thread, body, seen_at=self._seen_at, timeout=timeout)

    def _edit(self, thread: Thread, body: str) -> None:
        memory = self._ledger.memory
        try:
            delivery.edit(self._forum, self._ledger, thread.key, body)
        except TooLateToEdit:
            if not memory.outdated:
                # Only our wording differs, as after an upgrade, which is no reason to wake an old thread.
                self._ledger.remember(replace(memory, sent=digest(body)))
                return
            if thread.resolution == memory.reply_id:
                # Whether a thread loses its accepted answer is for a moderator to decide.
                raise
            delivery.remove(self._forum, self._ledger, thread.key)
            if memory.summoned or not thread.settled:
                self._post(thread, body)

    def _body(self, thread: Thread, report: Report) -> str | None:
        """What the reply should say now, or None to leave things as they are."""
        memory, answer = self._ledger.memory, answer_of(report)
        if memory.posted and delivery.own_reply(thread, memory) is None:
            return None
        if thread.settled and not (memory.posted or memory.summoned):
            return None
        if not answer.ended:
            # A known issue is told at once, except where that would only make a reviewer read two replies.
            told = memory.known_issue if memory.posted else None
            worth_it = _known_issue(report) not in (None, told) and self._settings.bot_mode is Mode.POST
            worth_it = worth_it and (memory.posted or not _may_be_withdrawn(answer))
        else:
            worth_it = posts.has_result(answer) or posts.has_request(answer) or memory.summoned or memory.posted
        base = self._service.settings.public_url
        url = f"{base.rstrip('/')}/reports/{report.id}" if base else None
        return (
            posts.write_post(answer, url, self._forum.post_length, command_not_understood=memory.command_not_understood)
            if worth_it
            else None
        )

    def _is_cleared(self, thread: Thread, report: Report, body: str) -> bool:
        """Whether the mode lets this text out. If not, it is printed or held."""
        memory = self._ledger.memory
        if self._settings.bot_mode is Mode.DRY_RUN and memory.printed != digest(body):
            print(f"Dry run. The reply to {thread.url} would be:\n\n{body}\n", flush=True)
            self._ledger.remember(replace(memory, printed=digest(body)))
        if self._settings.bot_mode is not Mode.REVIEW:
            return self._settings.bot_mode is Mode.POST
        with self._service.database.write() as session:
            held = held_replies.of_report(session, report.id)
            if held and held.body == body:
                return bool(held.approved)
            reply = held_replies.HeldReply(
                id=secrets.token_hex(12),
                report_id=report.id,
                forum=self._forum.name,
                key=thread.key,
                thread_title=intake.mask(thread.title),
                thread_url=thread.url,
                body=body,
                is_edit=memory.posted,
                created_at=datetime.now(UTC),
            )
            held_replies.hold(session, reply)
        return False

    def drop_held(self) -> None:
        if self._ledger.report_id:
            with self._service.database.write() as session:
                held_replies.drop(session, self._ledger.report_id)

    def withdraw(self, key: str) -> None:
        """The reply quotes the reporter, so it goes with their post. Saying less needs no review."""
        is_withdrawn = delivery.is_current(self._ledger.memory, posts.WITHDRAWN)
        if not is_withdrawn and self._settings.bot_mode is not Mode.DRY_RUN:
            try:
                delivery.edit(self._forum, self._ledger, key, posts.WITHDRAWN)
            except TooLateToEdit:
                delivery.remove(self._forum, self._ledger, key)


def _may_be_withdrawn(answer: Answer) -> bool:
    """Whether runs may yet show that a release fixes what the advice calls a mistake. An edit would tell nobody."""
    return bool(answer.reading.scripts) and not any(match.is_about_releases for match in answer.advice.matches[:1])


def _known_issue(report: Report) -> str | None:
    return next((match.id for match in advice_on(report).matches), None)
