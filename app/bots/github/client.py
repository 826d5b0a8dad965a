"""GitHub as a `Forum`."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from urllib.parse import quote, unquote, urlsplit

from app.bots.connection import NotThere, Refused
from app.bots.forum import Absence, Attachment, Listing, Post, Thread
from app.bots.github import maintainers
from app.bots.github.api import Api
from app.bots.github.discussions import Discussions
from app.bots.github.issues import Issues
from app.bots.github.keys import ISSUES, Key, feeds_of
from app.bots.settings import REPOSITORY, BotSettings
from app.domain.findings import Verdict

# Polls overlap by this much, as GitHub's clock and lists may lag behind ours.
_POLL_OVERLAP = timedelta(minutes=1)


class GitHub:
    name = "github"
    post_length = 65_536

    def __init__(self, settings: BotSettings) -> None:
        self._settings = settings
        self._api = Api(settings)
        self._issues = Issues(self._api)
        self._discussions = Discussions(self._api)
        api = urlsplit(settings.github_api_url)
        self._site = f"{api.scheme}://{api.netloc.removeprefix('api.')}"
        self._upload = re.compile(
            rf"{re.escape(self._site)}/(?P<folder>(?:user-attachments|{REPOSITORY})/files/\d{{1,20}})"
            r"/(?P<name>[\w%+.-]{1,200}\.[A-Za-z]{1,10})(?![\w%+/-])",
            re.ASCII,
        )

    def account(self) -> str | None:
        return self._api.login and self._api.login.removesuffix("[bot]")

    def fetch(self, key: str) -> Thread | Absence:
        thread = Key.parse(key)
        if not self._settings.serves_repository(thread.repository):
            return Absence.OFF_LIMITS
        threads = self._of_kind(thread.kind)
        with suppress(NotThere):
            return threads.fetch(thread)
        # GitHub also answers "not found" for all of a repository that the bot may no longer see.
        with suppress(NotThere):
            if threads.are_readable(thread.repository):
                return Absence.DELETED
        raise Refused(
            f"Check that {thread.repository} has its {thread.kind} turned on, and that the bot may read them."
        )

    def is_by_maintainer(self, thread: Thread, post: Post) -> bool:
        return maintainers.is_by_maintainer(self._api, Key.parse(thread.key).repository, post)

    def attachments(self, text: str) -> list[Attachment]:
        files = [(found["folder"], unquote(found["name"])) for found in self._upload.finditer(text)]
        plain = [(folder, name) for folder, name in files if not re.search(r"[/\\]", name)]
        return [Attachment(name, f"{self._site}/{folder}/{quote(name, safe='+')}") for folder, name in plain]

    def download(self, attachment: Attachment, limit: int) -> bytes | None:
        """Without credentials, so that a post cannot have the bot read another repository's private file."""
        return self._api.connection.download(attachment.url, {}, limit)

    def reply(self, thread: Thread, body: str) -> str:
        key = Key.parse(thread.key)
        return self._of_kind(key.kind).reply(key, thread, body)

    def edit(self, key: str, reply_id: str, body: str) -> None:
        thread = Key.parse(key)
        self._of_kind(thread.kind).edit(thread, reply_id, body)

    def remove(self, key: str, reply_id: str) -> None:
        """It is never too late to edit a comment."""

    def label(self, thread: Thread, verdict: Verdict | None, present: str | None) -> str | None:
        key = Key.parse(thread.key)
        wanted = self._settings.github_labels.get(verdict) if verdict and key.kind == ISSUES else None
        if wanted != present:
            self._issues.relabel(key, present, wanted)
        return wanted

    def solution(self, thread: Thread) -> str | None:
        key = Key.parse(thread.key)
        return self._of_kind(key.kind).solution(key, thread)

    def feeds(self) -> Sequence[str]:
        feeds = [feed for repository in self._settings.github_repositories for feed in feeds_of(repository)]
        # GraphQL does not answer strangers.
        return [feed for feed in feeds if self._settings.has_github_credentials or feed.endswith(f"/{ISSUES}")]

    def changed(self, feed: str, mark: str | None) -> Listing:
        """The mark is the time at which the last poll began."""
        repository, _, kind = feed.rpartition("/")
        now = datetime.now(UTC)
        keys = self._of_kind(kind).changed(repository, datetime.fromisoformat(mark) - _POLL_OVERLAP if mark else now)
        return Listing(keys if mark else [], now.isoformat())

    def solved(self, feed: str, mark: str | None) -> Listing:
        repository, _, kind = feed.rpartition("/")
        return self._of_kind(kind).solved(repository, mark)

    def unsettled(self, feed: str, mark: str | None) -> Listing:
        repository, _, kind = feed.rpartition("/")
        return self._issues.unsettled(repository, mark) if kind == ISSUES else Listing([], None)

    def close(self) -> None:
        self._api.connection.close()

    def _of_kind(self, kind: str) -> Issues | Discussions:
        return self._issues if kind == ISSUES else self._discussions
