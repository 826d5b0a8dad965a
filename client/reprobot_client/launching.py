"""Runs a program as `python` would, with the witness in its process."""

from __future__ import annotations

import ast
import os
import pkgutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn, Sequence

from reprobot_client import witness

# A shell's status for Ctrl-C, and that of Windows.
_INTERRUPTED = (-signal.SIGINT, -signal.SIGTERM, 128 + signal.SIGINT, 0xC000013A)


@dataclass(frozen=True)
class Ending:
    """`status` is negative for a signal. `notes` are the witness's, and `crash` is what faulthandler wrote."""

    status: int
    notes: dict[str, Any]
    crash: str

    @property
    def is_a_failure(self) -> bool:
        return self.status != 0 and self.status not in _INTERRUPTED


def launch(python: str, arguments: Sequence[str], *, with_values: bool, keep_stdout_free: bool) -> Ending:
    with tempfile.TemporaryDirectory(prefix="repro-") as name:
        folder = Path(name)
        (folder / "sitecustomize.py").write_bytes(pkgutil.get_data("reprobot_client", "witness.py") or b"")
        if with_values:
            (folder / witness.WITH_VALUES_FILE).touch()
        path = [name, os.environ["PYTHONPATH"]] if "PYTHONPATH" in os.environ else [name]
        variables = {**os.environ, "PYTHONPATH": os.pathsep.join(path)}
        stdout = sys.stderr if keep_stdout_free else None
        status = _wait(subprocess.Popen([python, *arguments], env=variables, stdout=stdout, close_fds=False))
        notes, crash = {}, ""
        with suppress(OSError, SyntaxError):
            notes = ast.literal_eval((folder / witness.NOTES_FILE).read_text("ascii"))
            crash = (folder / witness.CRASH_FILE).read_text("utf-8", "replace")
        return Ending(status, notes, crash)


def _wait(process: subprocess.Popen[bytes]) -> int:
    """A terminal sends Ctrl-C to the program too, which decides what comes of it."""
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
    on_termination = signal.signal(signal.SIGTERM, lambda *_: process.terminate())
    try:
        return process.wait()
    finally:
        signal.signal(signal.SIGINT, on_interrupt)
        signal.signal(signal.SIGTERM, on_termination)


def end_like(status: int) -> NoReturn:
    """By the same signal, where one ended the program."""
    if status < 0 and sys.platform != "win32":
        import resource

        sys.stdout.flush()
        # This process's core must not replace the program's.
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(OSError):
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    # Windows has statuses beyond a C int.
    sys.exit(status - 2**32 if status >= 2**31 else status)
