"""The `repro` command. Standard output is the program's, so all else goes to standard error."""

from __future__ import annotations

import argparse
import json
import os
import sys
from contextlib import suppress
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path
from typing import NoReturn

from reprobot_client.gathering import gather, program_in
from reprobot_client.launching import end_like, launch
from reprobot_client.patching import patch_file
from reprobot_client.report import Report, attachments_of
from reprobot_client.sending import Dialogue, add_options, send

_TAKE_A_VALUE = ("--server", "--attach", "--python")


def main() -> NoReturn:
    parser = _parser()
    own, arguments = _split(sys.argv[1:])
    options, dialogue = parser.parse_args(own), Dialogue(sys.stderr, _read_answer)
    if missing := [each for each in options.attach if not os.path.isfile(each)]:
        parser.error(f"{missing[0]} is not a file")
    if not arguments and (options.last or options.markdown):
        last = _recalled() or parser.error("no failure is kept yet; give a program to run")
        _offer(
            replace(last, attachments={**last.attachments, **attachments_of(options.attach, Path.cwd())}),
            options,
            dialogue,
        )
        sys.exit(0)
    if options.last or not arguments:
        parser.error("give a program to run, as you would to python, or else --last")
    try:
        ending = launch(options.python, arguments, with_values=options.values, keep_stdout_free=options.markdown)
    except OSError as error:
        parser.error(f"{options.python} could not be started: {error.strerror}")
    way, program = program_in(arguments)
    if ending.is_a_failure and not ending.notes:
        dialogue.say("repro: Nothing could be gathered. Python's options -I, -E and -S prevent that.")
    elif ending.is_a_failure and (way or os.path.exists(program)):
        with suppress(KeyboardInterrupt):
            _keep(report := gather(arguments, ending, options.attach))
            _offer(report, options, dialogue)
    elif options.markdown:
        dialogue.say("repro: The program raised no error, so there is no report.")
    end_like(ending.status)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="repro",
        usage="repro [options] (script.py | -m module) [arguments ...]",
        description="Run a program as python would. If it fails, offer to send a complete report to reprobot.",
        allow_abbrev=False,
    )
    add_options(parser)
    parser.add_argument("--apply", action="store_true", help="apply a verified patch without asking")
    parser.add_argument("--last", action="store_true", help="take the last failure, and run nothing")
    parser.add_argument("--python", metavar="PATH", default=sys.executable, help="by default, the one that has repro")
    parser.add_argument("--version", action="version", version=f"repro {version('reprobot-client')}")
    return parser


def _split(words: list[str]) -> tuple[list[str], list[str]]:
    """Our options come first. From the first other word on, all is Python's."""
    count = 0
    while count < len(words) and (words[count].startswith("--") or words[count] == "-h"):
        count += 2 if words[count] in _TAKE_A_VALUE else 1
    return words[:count], words[count:]


def _offer(report: Report, options: argparse.Namespace, dialogue: Dialogue) -> None:
    if options.markdown:
        dialogue.warn_of_secrets(report)
        # A file that is redirected on Windows would otherwise get a code page that lacks most characters.
        sys.stdout.buffer.write(report.as_markdown().encode(errors="replace"))
        return
    patch = send(report, options, dialogue, "repro --last")
    path = Path(report.paths[patch.name]) if patch and patch.name in report.paths else None
    if patch and path and (options.apply or dialogue.agrees(f"Apply the verified patch to {path}?", "--apply")):
        try:
            is_done = patch_file(path, report.sources[patch.name], patch.source)
            dialogue.say(f"Patched {path}." if is_done else f"{path} has changed since it ran, so it was left alone.")
        except (OSError, ValueError, SyntaxError) as error:
            dialogue.say(f"{path} could not be patched: {error}")


def _read_answer(question: str) -> str | None:
    """What is piped in is the program's, and is nobody's consent."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return None
    print(question, end="", file=sys.stderr, flush=True)
    return sys.stdin.readline()


def _last_file() -> Path:
    folder = os.environ.get("XDG_STATE_HOME") or os.environ.get("LOCALAPPDATA") or os.path.expanduser("~/.local/state")
    return Path(folder, "reprobot-client", "last.json")


def _keep(report: Report) -> None:
    with suppress(OSError):
        _last_file().parent.mkdir(0o700, parents=True, exist_ok=True)
        _last_file().write_text(json.dumps(asdict(report)), "ascii")


def _recalled() -> Report | None:
    with suppress(OSError, ValueError, TypeError):
        return Report(**json.loads(_last_file().read_text("ascii")))
    return None
