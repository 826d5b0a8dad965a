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
from app.store.forums.held_replies import HeldReply, ReplyState
from app.store.records import Report

_REPLACES = {
    ReplyState.APPROVED: "The text that was approved was not posted, as the report changed first. This replaces it.",
    ReplyState.DISCARDED: "An earlier text was discarded, and the findings have changed since.",
}


class Answering:
    """Writes or edits the bot's reply in one thread.

    Create it before fetching the thread, so that a post which arrives later is not taken for one that is missing.
    """

    def __init__(self, service: Service, settings: BotSettings, forum: Forum, ledger: Ledger) -> None:
        self._service, self._settings, self._forum, self._ledger = service, settings, forum, ledger
        self._seen_at = datetime.now(UTC)

    def answer(self, thread: Thread, report: Report) -> None:
        memory = self._ledger.memory
        body = self._body(thread, report)
        if body and not delivery.is_current(memory, body):
            if not self._is_cleared(thread, report, body):
                return
            self._send(thread, body)
        elif body:
            self._close_current(report, body)
        elif report.status.ended:
            self.close_held(self._why_silent(thread) or "The report no longer has anything to tell.")
        if body:
            outdated = self._ledger.memory.outdated and not report.status.ended
            self._ledger.remember(replace(self._ledger.memory, known_issue=_known_issue(report), outdated=outdated))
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

    def _send(self, thread: Thread, body: str) -> None:
        if not self._ledger.memory.posted:
            self._post(thread, body)
        elif not self._edit(thread, body):
            self.close_held("The forum does not let the bot edit its earlier reply.")
            return
        is_shown = self._ledger.memory.reply_id is not None
        self.close_held("" if is_shown else "It waits in the forum's own moderation queue.", posted=True)

    def _close_current(self, report: Report, body: str) -> None:
        with self._service.database.read() as session:
            held = held_replies.of_report(session, report.id)
        # An attempt whose outcome was not known has arrived after all.
        is_theirs = held is not None and held.body == body
        self.close_held("" if is_theirs else "The reply in the thread is up to date again.", posted=is_theirs)

    def _post(self, thread: Thread, body: str) -> None:
        timeout = self._settings.bot_timeout_seconds
        delivery.post(self._forum, self._ledger, thread, body, seen_at=self._seen_at, timeout=timeout)

    def _edit(self, thread: Thread, body: str) -> bool:
        """Whether the thread has this text now."""
        memory = self._ledger.memory
        try:
            delivery.edit(self._forum, self._ledger, thread.key, body)
        except TooLateToEdit:
            if not memory.outdated:
                # Only our wording differs, as after an upgrade, which is no reason to wake an old thread.
                self._ledger.remember(replace(memory, sent=digest(body)))
                return False
            if thread.resolution == memory.reply_id:
                # Whether a thread loses its accepted answer is for a moderator to decide.
                raise
            delivery.remove(self._forum, self._ledger, thread.key)
            if memory.summoned or not thread.settled:
                self._post(thread, body)
        return delivery.is_current(self._ledger.memory, body)

    def _why_silent(self, thread: Thread) -> str | None:
        memory = self._ledger.memory
        if memory.posted and delivery.own_reply(thread, memory) is None:
            return "The bot's earlier reply was deleted or is not shown."
        if thread.settled and not (memory.posted or memory.summoned):
            return "The thread is closed or answered."
        return None

    def _body(self, thread: Thread, report: Report) -> str | None:
        """What the reply should say now, or None to leave things as they are."""
        memory, answer = self._ledger.memory, answer_of(report)
        if self._why_silent(thread):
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
            self.close_held("The bot is in dry-run mode.")
        if self._settings.bot_mode is not Mode.REVIEW:
            return self._settings.bot_mode is Mode.POST
        gist = _gist(answer_of(report))
        with self._service.database.write() as session:
            held = held_replies.of_report(session, report.id)
            if held and (held.body == body or (held.state is ReplyState.DISCARDED and held.gist == gist)):
                return bool(held.approved)
            reply = HeldReply(
                id=secrets.token_hex(12),
                report_id=report.id,
                forum=self._forum.name,
                key=thread.key,
                thread_title=intake.mask(thread.title),
                thread_url=thread.url,
                body=body,
                is_edit=memory.posted,
                created_at=datetime.now(UTC),
                gist=gist,
                reason=_REPLACES.get(held.state, "") if held else "",
            )
            held_replies.hold(session, reply)
        return False

    def close_held(self, reason: str, *, posted: bool = False) -> None:
        if self._ledger.report_id:
            with self._service.database.write() as session:
                held_replies.close(session, self._ledger.report_id, datetime.now(UTC), posted=posted, reason=reason)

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


def _gist(answer: Answer) -> str:
    """A digest of what a reply tells, which stays the same when a rerun only changes counts, times or words."""
    findings = answer.findings
    told = (
        findings.verdict,
        answer.failure and answer.failure.type,
        answer.missing,
        [match.id for match in answer.advice.matches],
        [(each.package, each.good, each.bad, each.commit) for each in findings.boundaries],
        [(each.package, each.before, each.after, each.commit) for each in findings.changes],
        [(each.name, each.outcome) for each in findings.candidates],
        sorted((each.summary, each.verified) for each in answer.fixes),
    )
    return digest(repr(told))


def _known_issue(report: Report) -> str | None:
    return next((match.id for match in advice_on(report).matches), None)
