"""One report's warm processes, each in a sandbox of its own. `harness/forks.py` is their inside."""

import ast
import base64
import json
import logging
import shutil
import threading
import time
from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from pathlib import Path, PurePosixPath

from app.domain.program import Program, Start
from app.settings import Settings
from app.source.imports import bindings
from app.source.parsing import parse
from workers.environments.files import make_folder, scratch
from workers.harness.forks import IMPORTS_FILE, REQUESTS_DIR, Said
from workers.harness.main import WARM
from workers.lab.inputs import program_files, saved_name
from workers.sandbox import Command, Execution, Limit, Limits, Mount, Sandbox, SandboxUnavailable
from workers.sandbox.output import Output
from workers.sandbox.policy import KILLED, WRITABLE_DIRS

_log = logging.getLogger(__name__)

_MAX_FAULTS = 3
_MAX_LINE_BYTES = 2**17

Lease = Callable[[], AbstractContextManager[object]]
"""Keeps an environment from eviction."""


class WarmProcesses:
    """One for each environment in which a forked run is asked for. Safe to call from many threads."""

    def __init__(self, sandbox: Sandbox, settings: Settings) -> None:
        self._sandbox = sandbox
        self._settings = settings
        self._guard = threading.Lock()
        self._turns: dict[Hashable, threading.Lock] = {}
        self._idle: dict[Hashable, _WarmProcess] = {}
        self._faults: Counter[Hashable] = Counter()
        self._closed = False

    def run(self, program: Program, fresh: Command, limits: Limits, state: Hashable, lease: Lease) -> Execution | None:
        """What `fresh` would do, in a fork. None when anything is odd. `state` changes when the environment does."""
        key = (fresh.argv, fresh.mounts, saved_name(program), state)
        # Waiting for the process that is there is quicker than importing everything in a second one.
        with self._turns.setdefault(key, threading.Lock()):
            return self._run(key, program, fresh, limits, lease)

    def _run(self, key: Hashable, program: Program, fresh: Command, limits: Limits, lease: Lease) -> Execution | None:
        imports = leading_imports(program)
        with self._guard:
            if self._closed or self._faults[key] >= _MAX_FAULTS:
                return None
            warm = self._idle.pop(key, None)
        with ExitStack() as discard:
            try:
                if warm and not warm.suits(imports):
                    warm.close()
                    warm = None
                warm = warm or _WarmProcess(self._sandbox, fresh, limits, self._settings, lease)
                discard.callback(warm.close)
                execution = warm.run(program_files(program, limits.seconds), imports, limits)
            except OSError as error:
                _log.info("A warm process cannot be used: %s", error)
                execution = None
            with self._guard:
                self._faults[key] += execution is None
                if warm and execution and not execution.exceeded and not self._closed:
                    self._idle[key] = warm
                    discard.pop_all()
        return execution

    def close(self) -> None:
        with self._guard:
            self._closed = True
            idle, self._idle = self._idle, {}
        for warm in idle.values():
            warm.close()


def leading_imports(program: Program) -> tuple[str, ...]:
    """The imports that the program starts with, up to the first of one of its own files."""
    names = (saved_name(program), *(name for name, _ in program.files))
    own = {part.partition(".")[0] for name in names for part in PurePosixPath(name).parts} | {""}
    by_pytest = program.start is Start.TESTS and program.command[:1] != ("unittest",)
    imports = ["import pytest"] if by_pytest else []
    for node in tree.body if (tree := parse(program.script)) else ():
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            continue
        packages = {origin.partition(".")[0] for _, origin in bindings(node)}
        if not packages or packages & own:
            break
        imports.append(ast.unparse(node))
    return tuple(imports)


class _WarmProcess:
    """Listens to its sandbox, in which a reporter's code can say anything. The clock and the caps are kept out here."""

    def __init__(self, sandbox: Sandbox, fresh: Command, limits: Limits, settings: Settings, lease: Lease) -> None:
        self.has_heard_enough = False
        self._imports: tuple[str, ...] = ()
        self._count = 0
        self._held = b""
        self._changed = threading.Condition()
        self._output: Output | None = None
        self._forked_at: float | None = None
        self._ending: tuple[int, float] | None = None
        with ExitStack() as stack:
            stack.enter_context(lease())
            self._requests = make_folder(stack.enter_context(scratch(settings.cache_dir)) / "requests")
            python, harness, _script, *device = fresh.argv
            command = replace(
                fresh,
                argv=(python, harness, WARM, "".join(device), *WRITABLE_DIRS),
                mounts=(*fresh.mounts, Mount(self._requests, REQUESTS_DIR)),
            )
            # The sandbox lives as long as the thread that started it.
            arguments = (sandbox, command, replace(limits, seconds=settings.budget_seconds))
            thread = threading.Thread(target=self._live, args=arguments, name="warm-process", daemon=True)
            thread.start()
            stack.callback(thread.join)
            self._resources = stack.pop_all()

    def suits(self, imports: tuple[str, ...]) -> bool:
        """A program that does something else before one of the imports done here needs another process."""
        return not self.has_heard_enough and imports[: len(self._imports)] == self._imports

    def run(self, files: Mapping[str, bytes], imports: tuple[str, ...], limits: Limits) -> Execution | None:
        self._imports = imports
        self._count += 1
        request = self._requests / str(self._count)
        with self._changed:
            self._output = output = Output(limits)
            self._forked_at = self._ending = None
            _publish(request, {**files, IMPORTS_FILE: json.dumps(imports).encode()})
            self._changed.wait_for(lambda: self._forked_at or self.has_heard_enough, limits.seconds)
            if self._forked_at:
                self._changed.wait_for(lambda: self._ending or self.has_heard_enough, limits.seconds)
            self._output = None
        shutil.rmtree(request)
        if self.has_heard_enough or not self._forked_at:
            return None
        if not self._ending:
            return output.execution(KILLED, time.monotonic() - self._forked_at, Limit.TIME)
        execution = output.execution(*self._ending, None)
        # The caps hold for the whole sandbox, so only a fresh run tells whether this program alone meets one.
        return None if execution.exceeded or execution.exit_code == KILLED else execution

    def close(self) -> None:
        self._give_up()
        self._resources.close()

    def hear(self, data: bytes) -> None:
        *lines, self._held = (self._held + data).split(b"\n")
        with self._changed:
            try:
                for line in lines:
                    word, _, encoded = line.partition(b" ")
                    self._take(word, base64.b64decode(encoded, validate=True))
                if len(self._held) > _MAX_LINE_BYTES:
                    raise ValueError("The line is too long.")
            except ValueError:
                self._held = b""
                self._give_up()
            self._changed.notify_all()

    def _take(self, word: bytes, data: bytes) -> None:
        output = self._output
        if not output or self._ending or output.flooded or (word == Said.FORKED) == bool(self._forked_at):
            raise ValueError("Said out of turn.")
        if not self._forked_at:
            self._forked_at = time.monotonic()
        elif word == Said.STDOUT:
            output.stdout.feed(data)
        elif word == Said.STDERR:
            output.stderr.feed(data)
        elif word == Said.ENDED and 0 <= int(data) < 256:
            self._ending = int(data), time.monotonic() - self._forked_at
        else:
            raise ValueError("An unknown word.")

    def _live(self, sandbox: Sandbox, command: Command, limits: Limits) -> None:
        try:
            execution = sandbox.run(command, limits, self)
            if not self.has_heard_enough:
                _log.debug("A warm process ended with %d: %r", execution.exit_code, execution.stderr[-300:])
        except SandboxUnavailable as error:
            _log.info("A warm process cannot be used: %s", error)
        finally:
            self._give_up()

    def _give_up(self) -> None:
        with self._changed:
            self.has_heard_enough = True
            self._changed.notify_all()


def _publish(folder: Path, files: Mapping[str, bytes]) -> None:
    """The folder appears with all of its files at once."""
    draft = make_folder(folder.with_suffix(".new"))
    for name, data in files.items():
        (draft / name).write_bytes(data)
        (draft / name).chmod(0o644)
    draft.rename(folder)
