"""A reporter's posts and attachments as one report."""

import logging
import re
from datetime import UTC, datetime

from app import intake
from app.bots.connection import Outage, Refused
from app.bots.forum import Attachment, Forum, Post, Thread
from app.domain.errors import RefusedInput, TooLarge
from app.domain.program import Data
from app.intake.limits import MAX_DATA_BYTES, MAX_FILES
from app.intake.text.lines import split_lines
from app.intake.uploads import DATA_SUFFIXES, Parts
from app.store.records import Submission
from app.store.text import storable

log = logging.getLogger(__name__)

_READ_FILES = (".py", ".ipynb", ".txt", ".log", ".md", ".out", ".err", ".yml", ".yaml", ".toml", ".zip", *DATA_SUFFIXES)
_MAX_ATTACHMENTS = 5
_TOO_LARGE = (
    f"An attachment was too large to read. The limit is {intake.MAX_FILE_BYTES >> 20} MB for a file, "
    f"{MAX_DATA_BYTES >> 20} MB for all data, and "
    f"{intake.MAX_REPORT_BYTES >> 20} MB for the whole report without images and progress bars."
)
_OLDEST_DAY = datetime(2010, 1, 1, tzinfo=UTC)
_BETWEEN = "\n\n"
_QUOTED_POST = re.compile(r'\[quote="[^"\n]{0,200}post:\d[^"\n]{0,200}"\](?:(?!\[quote).)*?\[/quote\]', re.DOTALL)


def submission_of(forum: Forum, thread: Thread, project: str | None, *, patient: bool) -> Submission:
    parts = with_attachments(forum, posts_of(thread), patient=patient)
    day = min(max(thread.opening.created_at, _OLDEST_DAY), datetime.now(UTC)).astimezone(UTC).date()
    return Submission(text=parts.text, files=parts.files, notes=parts.notes, reported_at=day, project=project)


def posts_of(thread: Thread) -> list[str]:
    """The title and the reporter's own words. What they quote of others, the bot included, is not their report."""
    texts = [thread.title, thread.opening.text]
    said_by_others: set[str] = set()
    for post in thread.replies:
        if _is_reporters(thread, post):
            lines = _QUOTED_POST.sub("", post.text).splitlines()
            texts.append("\n".join(line for line in lines if not _is_quote(line, said_by_others)))
        else:
            said_by_others.update(line.strip() for line in post.text.splitlines())
    return [storable(text) for text in texts if text.strip()]


def last_written(thread: Thread) -> datetime:
    posts = [thread.opening, *(post for post in thread.replies if _is_reporters(thread, post))]
    return max(post.edited_at or post.created_at for post in posts)


def with_attachments(forum: Forum, posts: list[str], *, patient: bool) -> Parts:
    """Posts come before files in what fits a report. While `patient`, an outage of the storage is raised."""
    room = intake.MAX_REPORT_BYTES

    def fitted(text: str) -> list[str]:
        nonlocal room
        closed = _with_fence_closed(text)
        size = len(closed.encode()) + len(_BETWEEN)
        if size > room or not text:
            return []
        room -= size
        return [closed]

    pieces = [fitted(post) for post in posts]
    linked = {
        attachment: index
        for index, post in enumerate(posts)
        for attachment in forum.attachments(post)
        if attachment.name.lower().endswith(_READ_FILES)
    }
    newest = list(linked)[-_MAX_ATTACHMENTS:]
    downloads = {attachment: _download(forum, attachment, patient=patient) for attachment in newest}
    scripts = {each: data.decode("latin-1") for each, data in downloads.items() if data and each.name.endswith(".py")}
    notes: list[str] = []
    files: dict[str, str | Data] = {}
    for attachment, data in downloads.items():
        beside = _BETWEEN.join([*posts, *(text for each, text in scripts.items() if each != attachment)])
        parts = _parts_of(attachment.name, data, beside)
        kept = fitted(storable(parts.text))
        pieces[linked[attachment]] += kept
        together = files | dict(parts.files)
        code = sum(len(each.encode()) for _, each in parts.files if isinstance(each, str))
        size = sum(each.size if isinstance(each, Data) else len(each.encode()) for each in together.values())
        if fits := code <= room and size <= MAX_DATA_BYTES and len(together) <= MAX_FILES:
            files, room = together, room - code
        notes += parts.notes if fits and (kept or not parts.text) else [_TOO_LARGE]
    return Parts(_BETWEEN.join(text for piece in pieces for text in piece), tuple(files.items()), tuple(notes))


def _is_reporters(thread: Thread, post: Post) -> bool:
    return post.author is not None and post.author == thread.opening.author and not post.own


def _is_quote(line: str, said: set[str]) -> bool:
    return line.startswith(">") and line[1:].strip() in said


def _download(forum: Forum, attachment: Attachment, *, patient: bool) -> bytes | None:
    """None for one that is too large, and empty for one that cannot be had."""
    try:
        return forum.download(attachment, intake.MAX_FILE_BYTES)
    except (Outage, Refused) as error:
        if patient and isinstance(error, Outage):
            raise
        log.info("An attachment on %s was left out. %s", forum.name, error)
        return b""


def _parts_of(name: str, data: bytes | None, beside: str) -> Parts:
    if not data:
        return Parts(notes=(_TOO_LARGE,) if data is None else ())
    try:
        return intake.parts_of([(name, data)], beside)
    except TooLarge:
        return Parts(notes=(_TOO_LARGE,))
    except RefusedInput as refusal:
        log.info("An attachment was left out. %s", refusal)
        return Parts(notes=(str(refusal),) if name.lower().endswith(".zip") else ())


def _with_fence_closed(text: str) -> str:
    """A post's end closes its fence on the forum, so it must not swallow the next post here."""
    endings = ("", "\n```", "\n~~~~", "\n" + "`" * 12)
    return next((text + end for end in endings if split_lines(f"{text}{end}\nafter")[-1].fence is None), text)
