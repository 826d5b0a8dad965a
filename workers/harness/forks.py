"""The warm process: does programs' leading imports once, and forks a run for each program in turn.

The service puts program N in the folder `REQUESTS_DIR/N`. Each line of standard output is a `Said` word, a space and
base 64. Whenever anything is odd the process just ends, and the service makes a fresh run.
"""

from __future__ import annotations

import base64
import contextlib
import gc
import importlib
import json
import os
import select
import shutil
import signal
import sys
import threading
import time
from typing import Any, Callable

REQUESTS_DIR = "/requests"
IMPORTS_FILE = "imports.json"

_PAUSE_SECONDS = 0.004
_KILL_SECONDS = 2
_SIGNAL_OFFSET = 128
# Where a run can leave something that is in no folder and outlives its processes.
_KERNEL_TABLES = ("/proc/sysvipc/shm", "/proc/sysvipc/sem", "/proc/sysvipc/msg", "/proc/net/tcp", "/proc/net/tcp6")
_QUEUES = "/dev/mqueue"


class Said:
    FORKED = b"forked"
    STDOUT = b"stdout"
    STDERR = b"stderr"
    ENDED = b"ended"


class Odd(Exception):
    """A run from this process would not start as a fresh one does."""


class LateImports:
    """Notes what a run imports of the packages that are already loaded, as torch does for its first optimiser."""

    def __init__(self, pipe: int) -> None:
        self._pipe = pipe
        self._packages = {
            name for name, module in list(sys.modules.items()) if "." not in name and _is_installed(module)
        }
        self._names: list[str] = []
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> None:
        if name.partition(".")[0] in self._packages:
            self._names.append(name)

    def tell(self) -> None:
        with contextlib.suppress(OSError), open(self._pipe, "w", encoding="utf-8") as pipe:
            pipe.writelines(f"{name}\n" for name in self._names if name in sys.modules)


def serve(folders: list[str], prepare: Callable[[str], None]) -> tuple[str, LateImports]:
    """Returns only in a forked run, with the folder of its program. `folders` are the writable ones."""
    # Anywhere else, this would kill other people's processes and delete their files.
    if os.getppid() != 1 or not os.path.isdir(REQUESTS_DIR):
        raise Odd("This is not a sandbox.")
    channel = os.dup(1)
    os.dup2(2, 1)
    own, clean = _processes(), _traces(folders)
    done: set[str] = set()
    late: list[str] = []
    number = 0
    while True:
        number += 1
        request = f"{REQUESTS_DIR}/{number}"
        while not os.path.isdir(request):
            time.sleep(_PAUSE_SECONDS)
        if number == 1:
            prepare(request)
        _import(request, done, late)
        _empty(folders)
        if threading.active_count() > 1 or _processes() != own or _traces(folders) != clean:
            raise Odd("An import started something.")
        _say(channel, Said.FORKED)
        (stdout, to_stdout), (stderr, to_stderr), (names, to_names) = os.pipe(), os.pipe(), os.pipe()
        child = os.fork()
        if not child:
            os.dup2(to_stdout, 1)
            os.dup2(to_stderr, 2)
            _close(channel, stdout, to_stdout, stderr, to_stderr, names)
            return request, LateImports(to_names)
        _close(to_stdout, to_stderr, to_names)
        status, late = _attend(child, own, channel, {stdout: Said.STDOUT, stderr: Said.STDERR}, names)
        _close(stdout, stderr, names)
        _empty(folders)
        if _traces(folders) != clean:
            raise Odd("The run left something behind.")
        _say(channel, Said.ENDED, str(status).encode())


def _import(request: str, done: set[str], late: list[str]) -> None:
    with open(os.path.join(request, IMPORTS_FILE), encoding="utf-8") as file:
        statements = [each for each in json.load(file) if each not in done]
    collecting = gc.isenabled()
    gc.disable()
    for statement in statements:
        exec(statement, {"__name__": "__main__"})
    done.update(statements)
    for name in late:
        importlib.import_module(name)
    # A run that collected these objects would copy every page that holds one.
    gc.freeze()
    if collecting:
        gc.enable()


def _attend(child: int, own: set[int], channel: int, streams: dict[int, bytes], names: int) -> tuple[int, list[str]]:
    """Pass on a run's output until nothing of it is left. Returns its exit code, and the modules that it imported."""
    pipes, listed = [*streams, names], b""
    status: int | None = None
    while pipes or status is None:
        for pipe in select.select(pipes, [], [], _PAUSE_SECONDS)[0]:
            data = os.read(pipe, 2**16)
            if not data:
                pipes.remove(pipe)
            elif pipe == names:
                listed += data
            else:
                _say(channel, streams[pipe], data)
        if status is None:
            ended, code = os.waitpid(child, os.WNOHANG)
            if ended:
                status = _SIGNAL_OFFSET + os.WTERMSIG(code) if os.WIFSIGNALED(code) else os.WEXITSTATUS(code)
                _kill_all_but(own)
    return status, listed.decode().split()


def _kill_all_but(own: set[int]) -> None:
    deadline = time.monotonic() + _KILL_SECONDS
    while _processes() != own:
        if time.monotonic() > deadline:
            raise Odd("The run's processes do not end, or it ended one of the sandbox's.")
        for process in _processes() - own:
            with contextlib.suppress(ProcessLookupError):
                os.kill(process, signal.SIGKILL)
        time.sleep(_PAUSE_SECONDS)


def _processes() -> set[int]:
    return {int(name) for name in os.listdir("/proc") if name.isdigit()}


def _empty(folders: list[str]) -> None:
    for folder in folders:
        for entry in list(os.scandir(folder)):
            if entry.is_dir(follow_symlinks=False):
                shutil.rmtree(entry.path)
            else:
                os.unlink(entry.path)


def _traces(folders: list[str]) -> list[object]:
    traces: list[object] = [os.stat(folder).st_mode for folder in folders]
    for table in _KERNEL_TABLES:
        with contextlib.suppress(OSError), open(table, "rb") as file:
            traces.append(file.read())
    with contextlib.suppress(OSError):
        traces.append(os.listdir(_QUEUES))
    return traces


def _is_installed(module: Any) -> bool:
    # Asking a lazy module for an attribute would run its code.
    with contextlib.suppress(AttributeError):
        return "site-packages" in str(object.__getattribute__(module, "__dict__").get("__file__"))
    return False


def _say(channel: int, word: bytes, data: bytes = b"") -> None:
    line = word + b" " + base64.b64encode(data) + b"\n"
    while line:
        line = line[os.write(channel, line) :]


def _close(*descriptors: int) -> None:
    for descriptor in descriptors:
        os.close(descriptor)
