"""Shows a report, asks, sends it and shows the answer. The terminal and the notebook share this."""

from __future__ import annotations

import argparse
import os
import re
import tempfile
from dataclasses import dataclass
from typing import Any, Callable, TextIO

from reprobot_client.patching import patched
from reprobot_client.report import Report
from reprobot_client.server import NoAnswer, Server

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


@dataclass(frozen=True)
class Dialogue:
    """`read_answer` gives what the user typed to a question, or None where nobody can be asked."""

    stream: TextIO
    read_answer: Callable[[str], str | None]

    def say(self, text: str) -> None:
        print(_CONTROL.sub("", text), file=self.stream, flush=True)

    def agrees(self, question: str, flag: str) -> bool:
        answer = self.read_answer(f"{question} [y/N] ")
        if answer is None:
            self.say(f"{question} Nobody can be asked here, so no. {flag} says yes.")
        return (answer or "").strip().lower() in ("y", "yes")

    def warn_of_secrets(self, report: Report) -> None:
        if names := report.files_with_secrets:
            self.say(f"Warning: there seems to be a password or a key in {', '.join(names)}.")


@dataclass(frozen=True)
class Patch:
    """The new text of one of the report's sources."""

    name: str
    source: str


def add_options(parser: argparse.ArgumentParser) -> None:
    server = os.environ.get("REPROBOT_URL") or "http://127.0.0.1:8000"
    parser.add_argument("--markdown", action="store_true", help="only print the report, to paste into a forum")
    parser.add_argument("--server", metavar="URL", default=server, help="by default REPROBOT_URL, or %(default)s")
    parser.add_argument("--yes", action="store_true", help="send the report without asking")
    parser.add_argument("--attach", metavar="FILE", action="append", default=[], help="send this data file too")
    parser.add_argument("--values", action="store_true", help="add the contents of the failing line's variables")


def send(report: Report, options: argparse.Namespace, dialogue: Dialogue, again: str) -> Patch | None:
    """Returns the first verified patch that fits. `again` is the command that would send this report once more."""
    dialogue.say(f"\nThis is the report:\n\n{report.as_markdown()}")
    if report.attachments:
        dialogue.say(f"These data files go with it: {', '.join(report.attachments)}")
    dialogue.warn_of_secrets(report)
    if not (options.yes or dialogue.agrees(f"Send it to {options.server}?", "--yes")):
        dialogue.say(f"Nothing was sent. `{again}` offers it again, and `{again} --markdown` prints it.")
        return None
    server = Server(options.server, os.environ.get("REPROBOT_KEY"))
    try:
        accepted = server.submit(report.as_submission())
    except (NoAnswer, OSError) as error:
        dialogue.say(f"{error} {_kept(report)}`{again}` tries again.")
        return None
    answer = _followed(server, accepted, dialogue)
    return _patch_in(answer, report) if answer else None


def _kept(report: Report) -> str:
    """The working folder may not be writable."""
    for folder in (os.curdir, None):
        try:
            handle, path = tempfile.mkstemp(".md", "repro-report-", folder)
            with open(handle, "w", encoding="utf-8", errors="replace") as file:
                file.write(report.as_markdown())
        except OSError:
            continue
        return f"The report is saved as {path}, and "
    return ""


def _followed(server: Server, accepted: dict[str, Any], dialogue: Dialogue) -> dict[str, Any] | None:
    dialogue.say(f"Its page is {accepted['url']}")
    for match in accepted["matches"][:1]:
        dialogue.say(f"It looks like a known issue (inferred, not run): {match['title']}")
    told, answer = "", accepted
    try:
        for answer in server.follow(accepted):
            if (progress := _progress(answer)) != told:
                dialogue.say(told := progress)
    except (NoAnswer, KeyboardInterrupt) as error:
        dialogue.say(f"{error} The answer will be at {accepted['url']}".strip())
        return None
    dialogue.say(f"\n{answer['reply']}")
    return answer


def _progress(answer: dict[str, Any]) -> str:
    seen = answer["reproduction"]
    if answer["status"] == "queued" and not seen["runs"]:
        return "Waiting for a worker."
    verdict = f" Verdict: {seen['verdict'].replace('_', ' ')}." if seen["verdict"] else ""
    return f"Runs so far: {len(seen['runs'])}.{verdict}"


def _patch_in(answer: dict[str, Any], report: Report) -> Patch | None:
    """One that needs other versions too is left to the user."""
    for fix in answer["fixes"]:
        if fix["verified"] and fix["diff"] and not (fix["requirements"] or fix["python"]):
            fitting = {name: new for name, old in report.sources.items() if (new := patched(old, fix["diff"]))}
            if fitting:
                return Patch(*next(iter(fitting.items())))
    return None
