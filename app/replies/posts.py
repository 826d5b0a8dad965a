"""The reply as a bot posts it in a forum, and whether it is worth posting."""

import re
from collections.abc import Iterator

from app.domain.findings import Boundary, Verdict
from app.domain.run import Device, Outcome
from app.replies import wording
from app.replies.answer import Answer
from app.replies.markdown import Room, opening, sections
from app.replies.phrases import release_name
from app.replies.quoting import fence, link, prose

MARKER = "<!-- reprobot -->"
"""Ends every post, unseen, so that the bot can find its reply again."""

ANNOUNCEMENT_MARKER = "<!-- reprobot: fixed -->"
_UNFIXED_MARKER = "<!-- reprobot: unfixed -->"

WITHDRAWN = f"This automatic reply was withdrawn, as the post that it answered was deleted.\n\n{MARKER}"

# With the report's, that is the two links which Discourse allows a new user.
_ROOM = Room(tables=1, rows=5, changes=2, fixes=2, matches=1, links=1, asides=False)
_LITTLE_ROOM = Room(tables=0, changes=1, lines=4, fixes=1, matches=1, links=0, asides=False)
_NO_ROOM = Room(lines=0)
_REPRODUCER_LINES = 250
_REPRODUCER_CHARACTERS = 12_000
_NOT_UNDERSTOOD = "The last `test` command was not understood. Write it as `test pandas==2.2.0` or `test #123`."
# Discourse notifies whoever is quoted, and looks for quotes in a post's source, code included.
_QUOTE_TAG = re.compile(r'(?<=quote)(?==")|(?<=username:)(?=\w*"\])')


def has_result(answer: Answer) -> bool:
    findings = answer.findings
    found = answer.advice.matches or findings.boundaries or findings.changes or findings.candidates
    return bool(found) or findings.verdict is Verdict.REPRODUCED


def has_request(answer: Answer) -> bool:
    """Whether the reporter can supply something for lack of which there is no result."""
    verdict = answer.findings.verdict
    unlike_theirs = verdict in (Verdict.NOT_REPRODUCED, Verdict.DIFFERENT_FAILURE)
    complains = answer.reading.failure or answer.reading.complaint or answer.reading.warning
    return verdict is Verdict.NEEDS_INFO or (unlike_theirs and bool(complains and answer.missing))


def write_post(answer: Answer, url: str | None, limit: int, *, command_not_understood: bool = False) -> str:
    """The fullest form that has at most `limit` characters."""
    start, body = list(opening(answer, _ROOM)), sections(answer, _ROOM)
    request = [] if answer.findings.verdict is Verdict.REPRODUCED else [prose(wording.missing(answer))]
    markers = [_UNFIXED_MARKER * (answer.ended and answer.findings.is_unfixed), MARKER]
    end = [_NOT_UNDERSTOOD * command_not_understood, "---", _signature(answer, url), *markers]
    forms = (
        [*start, *body, *_reproducer(answer), *_regression_test(answer), *request],
        [*start, *body, *request],
        [*opening(answer, _LITTLE_ROOM), *sections(answer, _LITTLE_ROOM), *request],
        [*opening(answer, _NO_ROOM), *request],
    )
    for blocks in forms:
        if len(post := _joined([*blocks, *end])) <= limit:
            return post
    return _joined([f"**{wording.verdict(answer)}.**", *end])


def is_of_an_unfixed_report(post: str) -> bool:
    """For a bot that has no database to remember it in."""
    return " ".join(post.split()).endswith(f"{_UNFIXED_MARKER} {MARKER}")


def write_announcement(fixed: Boundary) -> str:
    """A post of its own, as an edit notifies nobody."""
    release = prose(release_name(fixed.package, fixed.good))
    news = f"{release} is out, and the script of this report no longer shows the problem on it."
    return _joined(
        [news, "This post is automatic, from reprobot. Its earlier reply has the runs.", ANNOUNCEMENT_MARKER]
    )


def _joined(blocks: list[str]) -> str:
    return _QUOTE_TAG.sub(" ", "\n\n".join(filter(None, blocks)))


def _reproducer(answer: Answer) -> Iterator[str]:
    reproduces = answer.findings.verdict is Verdict.REPRODUCED
    return _folded(
        "A script that reproduces it" if reproduces else "The script with its pins", answer.findings.reproducer
    )


def _regression_test(answer: Answer) -> Iterator[str]:
    return _folded(
        "A regression test, which failed on the bad side and passed on the good", answer.findings.regression_test
    )


def _folded(title: str, script: str | None) -> Iterator[str]:
    """Whole or not at all, as part of a script shows nothing."""
    if script and len(script) <= _REPRODUCER_CHARACTERS and len(script.splitlines()) <= _REPRODUCER_LINES:
        yield f"<details>\n<summary>{title}</summary>"
        yield fence(script, "python", _REPRODUCER_LINES, _REPRODUCER_CHARACTERS)
        yield wording.masking_warning(script)
        yield "</details>"


def _signature(answer: Answer, url: str | None) -> str:
    runs = [run for run in answer.runs if run.outcome is not Outcome.UNBUILDABLE]
    if runs:
        simulated = any(run.device is Device.SIMULATED_CUDA for run in runs)
        count = f"{len(runs)} run{'s' * (len(runs) > 1)}"
        done = f"It rests on {count} in a sandbox{', where CUDA was simulated' * simulated}."
    else:
        done = "No code was run." if answer.ended else "It rests on no run so far."
    page = f" {wording.whole_report(answer)}: {link(url)}" if url else ""
    return f"This reply is automatic, from reprobot. {done}{page}"
