"""Answers files, importing only what their answers need."""

import json
import logging
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, closing, nullcontext, redirect_stdout
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TextIO

from app import intake
from app.domain.errors import RefusedInput, ServiceFault
from app.replies.quoting import one_line
from app.settings import Settings
from app.store.records import Report, Status, Submission
from reprobot.options import read_file
from reprobot.triage.single import SingleReport
from reprobot.wiring import read_known_issues, shipped_known_issues

if TYPE_CHECKING:
    from reprobot.triage.terminal import Terminal


class _Answerer(Protocol):
    def submit(self, submission: Submission) -> Report:
        """What this gives is only for the other two, as it may not be matched yet."""

    def latest(self, report: Report) -> Report: ...

    def finished(self, report: Report) -> Report: ...


def triage_files(
    settings: Settings,
    files: Sequence[str],
    options: Submission,
    *,
    as_json: bool,
    together: bool = False,
    save: Path | None = None,
    verbose: bool = False,
) -> int:
    """Answer each file, or all `together`. The status is 2 if any was refused, else 1 if the service failed on any."""
    logging.basicConfig(level=logging.WARNING, format="%(levelname)s: %(message)s")
    if verbose:
        logging.getLogger("workers.investigation").setLevel(logging.DEBUG)
    # Ending by an exception lets the sandbox and the database be cleared away.
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    stdout, status = sys.stdout, 0
    reports = [files] if together else [[name] for name in files]
    # Whatever a library prints must not end up between the lines of JSON.
    with (
        redirect_stdout(sys.stderr) if as_json else nullcontext(),
        _answerer(settings, len(reports), options) as answerer,
    ):
        for number, names in enumerate(reports, start=1):
            try:
                parts = _parts(names, options.command)
                report = answerer.submit(replace(options, text=parts.text, files=parts.files, notes=parts.notes))
            except RefusedInput as refusal:
                about = "" if names[1:] else f"{one_line(names[0], 200)}: "
                cause = str(refusal).removeprefix("" if names[1:] else f"{Path(names[0]).name[:80]}: ")
                print(f"reprobot: {about}{one_line(cause, 1000)}", file=sys.stderr)
                status = 2
                continue
            if as_json:
                report = answerer.finished(report)
                _print_json(report, stdout)
            else:
                report = _show(answerer, answerer.latest(report), heading=names[0] if len(reports) > 1 else None)
            if save:
                from reprobot.triage.saving import save_files

                save_files(report, save / f"{number}-{Path(names[0]).stem}" if reports[1:] else save)
            status = max(status, int(report.status is Status.FAILED))
    return status


def _answerer(settings: Settings, reports: int, options: Submission) -> AbstractContextManager[_Answerer]:
    try:
        known_issues = read_known_issues(settings)
    except (RefusedInput, ServiceFault) as error:
        print(f"reprobot: {error} Only the shipped known issues are used.", file=sys.stderr)
        known_issues = shipped_known_issues(settings)
    if reports == 1:
        return closing(SingleReport(settings, known_issues))
    from reprobot.throwaway import throwaway_service

    return throwaway_service(settings, known_issues, run=options.run is not False)


def _parts(names: Sequence[str], command: str) -> intake.Parts:
    """Each file is named from the folder that holds them all."""
    paths = [Path(os.path.abspath(name)) for name in names]
    root = os.path.commonpath([path.parent for path in paths])
    # A package is imported from the folder above it.
    root = os.path.dirname(root) if names[1:] and Path(root, "__init__.py") in paths else root
    uploads = [(os.path.relpath(path, root), read_file(name)) for name, path in zip(names, paths, strict=True)]
    return intake.parts_of(uploads, command and f"$ {command}")


def _print_json(report: Report, stdout: TextIO) -> None:
    from app.api.schemas.report import report_json

    # As ASCII, a line holds nothing that a terminal acts on or that a reader takes for a line break.
    print(json.dumps(report_json(report, url=None).model_dump(mode="json")), file=stdout, flush=True)


@cache
def _terminal() -> "Terminal":
    """One for the whole call, as it tells which reports are duplicates."""
    from reprobot.triage.terminal import Terminal

    return Terminal()


def _show(answerer: _Answerer, first: Report, heading: str | None) -> Report:
    terminal = _terminal()
    terminal.show_first_answer(first, heading)
    with nullcontext() if first.status.ended else terminal.following(lambda: answerer.latest(first)):
        last = answerer.finished(first)
    terminal.show_findings(first, last, heading or "")
    return last
