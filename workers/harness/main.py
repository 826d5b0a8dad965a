"""Runs a program as a script, a session or tests, and describes what happened.

All of the program's output goes to standard error. Standard output has the results, as `results.py` writes them.
"""

from __future__ import annotations

import contextlib
import faulthandler
import importlib
import json
import os
import sys
import time
from typing import Any, Callable

from . import bytecode, failures, script
from .figures import Figures
from .results import Results
from .shown_warnings import ShownWarnings
from .shutdown import Shutdown

SIMULATED_CUDA = "simulated-cuda"
# In place of a script, this starts a warm process.
WARM = "--warm"
# Lies beside the script, unless the program is that script alone.
PROGRAM_FILE = "program.json"

_PLAIN = {
    "name": "script.py",
    "start": "script",
    "command": [],
    "files": [],
    "starts_commands": False,
    "seconds": float("inf"),
}


def main(source: str, device: str = "cpu", *folders: str) -> None:
    shutdown = Shutdown()
    if source != WARM:
        _run(source, device, shutdown)
        return
    from . import forks

    try:
        request, late_imports = forks.serve(list(folders), lambda first: _prepare(first, device))
    except BaseException as error:
        failures.show(error)
        # An ordinary exit would wait for the threads that an import started.
        os._exit(1)
    try:
        _run(os.path.join(request, "script.py"), device, shutdown)
    except SystemExit as stop:
        shutdown.skip(stop.code & 0xFF if isinstance(stop.code, int) else 1, late_imports.tell)
        raise
    shutdown.skip(0, late_imports.tell)


def _prepare(request: str, device: str) -> None:
    """What has to be in place before the first import."""
    bytecode.stand_in(lambda _: None)
    if device == SIMULATED_CUDA:
        from .cuda import startup

        startup.install(os.path.abspath(_read_program(os.path.join(request, PROGRAM_FILE))["name"]))


def _run(source: str, device: str, shutdown: Shutdown) -> None:
    results = Results()
    os.dup2(2, 1)
    faulthandler.enable()
    bytecode.stand_in(lambda module: results.write(compiled=module))
    program = _read_program(os.path.join(os.path.dirname(source), PROGRAM_FILE))
    path = _save(source, program)
    if program["starts_commands"]:
        from . import commands

        commands.provide()
    shown = ShownWarnings(path, results)
    figures = Figures(path, results, time.monotonic() + program["seconds"])
    if device == SIMULATED_CUDA:
        from .cuda import findings, startup

        startup.install(path)
    error = _attempt(lambda: _start(program, path, results, shown))
    hide_runner = False
    if isinstance(error, failures.NotCollected):
        error, hide_runner = error.error, True
    fields: dict[str, Any] = {}
    if device == SIMULATED_CUDA:
        error, fields = findings.conclude(error, results.survived)
    # A child that the script forked also returns here.
    if results.in_first_process:
        errors = failures.describe(error, hide_runner)
        results.write(end={"errors": errors, "warnings": shown.deprecations, **fields})
        figures.capture()
    if isinstance(error, SystemExit):
        raise error
    if error is not None:
        failures.show(error)
        shutdown.shorten()
    if error is not None or results.any_failed:
        sys.exit(1)


def _read_program(path: str) -> dict[str, Any]:
    if not os.path.exists(path):
        return _PLAIN
    with open(path, encoding="utf-8") as file:
        return {**_PLAIN, **json.load(file)}


def _save(source: str, program: dict[str, Any]) -> str:
    path: str = os.path.abspath(program["name"])
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(source, "rb") as original, open(path, "wb") as copy:
        copy.write(original.read())
    for name, given in program["files"]:
        # Of two files that claim one name, the first is kept.
        with contextlib.suppress(OSError):
            os.makedirs(os.path.dirname(os.path.abspath(name)), exist_ok=True)
            with open(os.path.join(os.path.dirname(source), given), "rb") as original, open(name, "xb") as copy:
                copy.write(original.read())
    return path


def _start(program: dict[str, Any], path: str, results: Results, shown: ShownWarnings) -> None:
    # Each way to start is loaded only when it is used, and before the program's files can shadow what it imports.
    if program["start"] == "tests":
        runner, *arguments = program["command"] or ["pytest"]
        module = importlib.import_module(".with_unittest" if runner == "unittest" else ".with_pytest", __package__)
        sys.path[0] = os.getcwd()
        module.run(path, arguments, results, shown)
    elif program["start"] == "session":
        from . import session

        session.run(path, results)
    elif program["start"] == "traced":
        from .tracing import running

        running.run(path, results)
    else:
        script.run(path)


def _attempt(run: Callable[[], None]) -> BaseException | None:
    try:
        run()
    except BaseException as error:
        return None if failures.is_clean_exit(error) else error
    return None
