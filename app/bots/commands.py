"""What maintainers tell the bot in a thread: `rerun`, `test NAME==VERSION…`, `test #123` and `stop`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from app.access.callers import digest
from app.bots.forum import Forum, Post, Thread
from app.domain.errors import RefusedInput
from app.intake.text.lines import split_lines
from app.replies.posts import MARKER
from app.store.forums.forum_models import Memory
from app.store.records import Submission
from app.triage.admission import admit

_COMMAND = re.compile(r" {0,3}@([\w.-]+)[,:]? +(?:(rerun|stop)[.!]?|(test)(?: +(.*))?)", re.IGNORECASE)
_CANDIDATE = re.compile(r"#\d+|[0-9a-f]{7,40}|branch:\S+")
_QUOTE = re.compile(r"\[quote\b(?:(?!\[quote).)*?\[/quote\]|^ {0,3}>[^\n]*", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Orders:
    """What the new commands ask for: to run triage `again`, and with these `candidates`."""

    again: bool = False
    candidates: tuple[str, ...] = ()


def obey(memory: Memory, thread: Thread, forum: Forum) -> tuple[Memory, Orders]:
    """Apply the commands that are new, in order."""
    orders = Orders()
    strangers: set[str | None] = set()
    for post, name, verb, arguments in _commands(thread, {"reprobot", (forum.account() or "").lower()}):
        if name in memory.obeyed or post.author in strangers:
            continue
        if not forum.is_by_maintainer(thread, post):
            strangers.add(post.author)
            continue
        memory = replace(memory, obeyed=(*memory.obeyed, name), stopped=verb == "stop", command_not_understood=False)
        if verb == "stop":
            orders = Orders()
            continue
        asked = _asked(arguments) if verb == "test" else Submission()
        memory = replace(memory, summoned=True, command_not_understood=asked is None)
        if asked is not None:
            tests = tuple((name, version) for name, versions in asked.matrix.items() for version in versions)
            memory, orders = replace(memory, tests=tests or memory.tests), Orders(True, asked.candidates)
    return memory, orders


def matrix_of(tests: tuple[tuple[str, str], ...]) -> dict[str, tuple[str, ...]]:
    return {name: tuple(version for other, version in tests if other == name) for name, _ in tests}


def _commands(thread: Thread, names: set[str]) -> Iterator[tuple[Post, str, str, str]]:
    """A command has a line to itself, outside quotes and code. Its name changes when it is edited."""
    for post in (thread.opening, *thread.replies):
        # The bot's account may be a maintainer's own.
        if post.by_bot or (post.own and MARKER in post.text) or "@" not in post.text:
            continue
        for line in split_lines(_QUOTE.sub("", post.text)):
            found = None if line.fence else _COMMAND.fullmatch(line.text.rstrip())
            if found and found[1].lower() in names:
                yield post, f"{post.id} {digest(found[0])[:12]}", (found[2] or found[3]).lower(), found[4] or ""


def _asked(arguments: str) -> Submission | None:
    """A pull request is `#123`, a commit its hash, and a branch `branch:NAME`, so that no plain word starts a build."""
    words = re.sub("[,`]", " ", arguments).rstrip(". ").split()
    candidates = [word for word in words if _CANDIDATE.fullmatch(word)]
    pins = (word.partition("==") for word in words if word not in candidates)
    matrix = matrix_of(tuple((name, version) for name, _, version in pins))
    asked = Submission(matrix=matrix, candidates=tuple(word.removeprefix("branch:") for word in candidates))
    try:
        return admit(asked, datetime.now(UTC).date()) if words else None
    except RefusedInput:
        return None
