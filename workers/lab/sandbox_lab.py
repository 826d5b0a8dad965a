"""The real lab: the package index, the cache of environments and the sandbox."""

import copy
import logging
import math
import os
import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial

from app.domain.environment import Lock, Pin
from app.domain.errors import ServiceFault
from app.domain.program import SCRIPT_NAME, Program, Start
from app.domain.run import Card, Device, Observation
from app.settings import Settings
from app.source.models import models_named
from app.source.modules import code_of, sources_of
from workers import stalls
from workers.environments.builds.builder import Builder
from workers.environments.builds.job import BuildTools
from workers.environments.builds.metadata import change_links
from workers.environments.cache import Environment, EnvironmentCache
from workers.environments.cuda_builds import runs_on
from workers.environments.files import unwritable
from workers.environments.installs import Install, Replay, replay
from workers.environments.interpreters import Interpreter, find_interpreters
from workers.environments.layout import ENVIRONMENT_DIR, VARIABLES
from workers.environments.models import OFFLINE, Models, ModelStore
from workers.environments.releases import Release, Wheel
from workers.environments.remote_wheels import WheelSources
from workers.environments.repositories.wheels import CommitWheels
from workers.environments.request import EnvironmentRequest, Unbuildable
from workers.environments.resolver import Resolver
from workers.environments.transfers import Transfers
from workers.gpus import CardPool
from workers.harness.results import STARTED
from workers.lab.harness_archive import HARNESS_FILE, compiled_archive
from workers.lab.inputs import inputs_for, saved_name
from workers.lab.observing import observe
from workers.lab.records import RESULT_BYTES, compiled_in
from workers.lab.warm import WarmProcesses
from workers.sandbox import Command, Execution, Sandbox, SandboxUnavailable, create_sandbox, limits_from
from workers.sandbox.protocol import INPUT_DIR

_log = logging.getLogger(__name__)

# Thread pools sized for a large host would use up the cap on processes.
_THREADS = str(min(4, os.cpu_count() or 1))
_VARIABLES = {
    **VARIABLES,
    **OFFLINE,
    "MPLBACKEND": "Agg",
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONIOENCODING": "utf-8:backslashreplace",
    "PYTHONUNBUFFERED": "1",
    "OMP_NUM_THREADS": _THREADS,
    "OPENBLAS_NUM_THREADS": _THREADS,
}
# Operators set these where old OpenBLAS builds misjudge the processor and compute wrong results.
_PROCESSOR_HINTS = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
# How a damaged file tends to show, besides a signal or a start that fails.
_SIGNS_OF_DAMAGE = re.compile(r"ImportError|NotFoundError|EOFError|OSError|SyntaxError|DecodeError|marshal|pickl")
_TRIES = 3
_SECONDS_FOR_A_GUESS = 5


class SandboxLab:
    def __init__(self, settings: Settings, cards: Mapping[str, Card] | None = None) -> None:
        self._pool = CardPool(cards or {}, settings.cache_dir)
        self._settings = settings
        self._resolver = Resolver(settings)
        self._cache = EnvironmentCache(settings)
        self._builder = Builder(BuildTools(settings, self._resolver, self._cache, lambda: self._checked_sandbox[0]))
        self._commits = CommitWheels(settings, self._resolver.index, self._builder)
        self._models = ModelStore(settings)
        self._sources = WheelSources(Transfers(_SECONDS_FOR_A_GUESS), settings.cache_dir)
        self._found: dict[str, Interpreter] = {}
        self._warm: WarmProcesses | None = None
        self._sandbox: tuple[Sandbox, tuple[str, ...]] | None = None
        self._checking = threading.Lock()

    @contextmanager
    def for_one_report(self) -> Iterator["SandboxLab"]:
        """This lab with warm processes, which no other report sees and which end with the block."""
        with closing(WarmProcesses(self._checked_sandbox[0], self._settings)) as warm:
            lab = copy.copy(self)
            lab._warm = warm
            yield lab

    def check(self) -> tuple[str, ...]:
        """The sandbox's caveats. Raises `SandboxUnavailable` until the sandbox works."""
        return self._checked_sandbox[1]

    def check_meanwhile(self) -> None:
        """Begin the check, which takes a run. If it fails, `check` says why."""

        def try_it() -> None:
            with suppress(SandboxUnavailable):
                self.check()

        threading.Thread(target=try_it, name="sandbox-check", daemon=True).start()

    @property
    def _checked_sandbox(self) -> tuple[Sandbox, tuple[str, ...]]:
        with self._checking:
            if not self._sandbox:
                sandbox = create_sandbox(self._settings)
                self._sandbox = sandbox, sandbox.check()
            return self._sandbox

    @property
    def _interpreters(self) -> dict[str, Interpreter]:
        if not self._found:
            self._found.update(find_interpreters(self._settings))
        if not self._found:
            raise ServiceFault("No Python interpreter was found to run scripts on; see `reprobot doctor`.")
        return self._found

    @property
    def has_gpu(self) -> bool:
        return bool(self._pool.cards)

    def pythons(self) -> Sequence[str]:
        return tuple(self._interpreters)

    def releases(self, package: str) -> Sequence[Release]:
        return self._resolver.index.releases(package)

    def nightlies(self, package: str) -> Sequence[Release]:
        return self._resolver.nightlies(package)

    def change_links(self, package: str, version: str, python: str) -> tuple[str, ...]:
        release = self._resolver.index.release(package, version)
        wheel = release and release.wheel_for(python)
        return change_links(self._cache.metadata(wheel)) if wheel else ()

    def resolve(self, request: EnvironmentRequest) -> Lock:
        try:
            card = next(iter(self._pool.cards.values()), None)
            return self._resolver.resolve(request, self._interpreter(request.python), card, self._builder.build_release)
        except OSError as error:
            raise unwritable(error) from error

    def replay(self, install: Install) -> Replay:
        try:
            return replay(install, self._resolver.index, self._interpreter(self.pythons()[-1]), self._settings)
        except OSError as error:
            raise unwritable(error) from error

    def find_in_source(
        self, package: str, version: str, python: str, files: str, signs: Sequence[str]
    ) -> tuple[str, ...] | None:
        release = self._resolver.index.release(package, version)
        wheel = release and release.wheel_for(python)
        return self._sources.find(wheel, files, signs) if wheel and not wheel.is_source else None

    def download_size(self, lock: Lock) -> int:
        return self._cache.download_size(self._wheels(lock))

    def execute(
        self, program: Program, lock: Lock, seconds: float, device: Device = Device.CPU, *, forked: bool = False
    ) -> Observation:
        fitting = [uuid for uuid, card in self._pool.cards.items() if device is Device.CUDA and runs_on(card, lock)]
        if device is Device.CUDA and not fitting:
            device = Device.SIMULATED_CUDA
        wheels, interpreter = self._wheels(lock), self._interpreter(lock.python)
        needs_more = device is Device.SIMULATED_CUDA or program.start is Start.TRACED
        harness = compiled_archive(interpreter, self._settings.cache_dir, whole=needs_more)
        limits = replace(limits_from(self._settings), seconds=seconds, result_bytes=RESULT_BYTES)
        lease = partial(self._cache.lease, wheels, interpreter, code_of(program))
        models = self._models_for(program)
        # A card's state does not survive a fork, and a warm process has no models.
        warm = self._warm if forked and not fitting and not models.mounts else None
        downloaded, installed = models.downloaded_bytes, 0
        for _ in range(_TRIES):
            with lease() as environment:
                downloaded += environment.downloaded_bytes
                installed += environment.installed_bytes
                stalls.resume()
                try:
                    # The card is taken once the environment is built, so that no download holds it.
                    with self._pool.take(fitting) if fitting else nullcontext() as uuid:
                        command = command_for(program, environment, device, uuid, seconds, harness)
                        command = replace(command, mounts=(*command.mounts, *models.mounts))
                        execution = warm.run(program, command, limits, environment.as_of, lease) if warm else None
                        execution = execution or self._checked_sandbox[0].run(command, limits)
                except SandboxUnavailable as error:
                    if not self._cache.is_sound(environment, thorough=True):
                        continue
                    _log.warning("The sandbox failed: %s", error)
                    raise ServiceFault("The sandbox failed; the service's log has the cause.") from error
                if not self._cache.is_sound(environment, thorough=_is_suspicious(execution)):
                    continue
                self._cache.note_compiled(environment, compiled_in(execution.stdout))
            return replace(
                observe(execution, lock.python, program.start, saved_name(program)),
                device=device,
                card=self._pool.cards[uuid] if uuid else None,
                downloaded_bytes=downloaded,
                installed_bytes=installed,
            )
        raise ServiceFault("The cache of environments is damaged again each time that it is rebuilt.")

    def _models_for(self, program: Program) -> Models:
        try:
            return self._models.provide([name for code in sources_of(program).values() for name in models_named(code)])
        except OSError as error:
            raise unwritable(error) from error

    def _wheels(self, lock: Lock) -> list[Wheel]:
        released = iter(self._resolver.wheels(lock))

        def wheel_of(pin: Pin) -> Wheel:
            if pin.commit:
                return self._commits.wheel(pin, self._interpreter(lock.python))
            if not (wheel := next(released)).is_source:
                return wheel
            return self._builder.build_release(pin.name, pin.version, wheel, self._interpreter(lock.python))[0]

        return [wheel_of(pin) for pin in lock.pins]

    def _interpreter(self, python: str) -> Interpreter:
        if python not in self._interpreters:
            raise Unbuildable(f"Python {python} is not installed here.")
        return self._interpreters[python]


def _is_suspicious(execution: Execution) -> bool:
    started = execution.stdout.startswith(STARTED)
    return execution.exit_code > 1 or not started or bool(_SIGNS_OF_DAMAGE.search(execution.stderr))


def command_for(
    program: Program,
    environment: Environment,
    device: Device,
    card: str | None,
    seconds: float = math.inf,
    harness: bytes | None = None,
) -> Command:
    argv = (f"{ENVIRONMENT_DIR}/bin/python", f"{INPUT_DIR}/{HARNESS_FILE}", f"{INPUT_DIR}/{SCRIPT_NAME}")
    hints = {name: os.environ[name] for name in _PROCESSOR_HINTS if name in os.environ}
    return Command(
        argv=(*argv, device.value) if device is Device.SIMULATED_CUDA else argv,
        mounts=environment.mounts,
        files=inputs_for(program, seconds, harness),
        variables={**_VARIABLES, **hints},
        gpus=(card,) if card else (),
    )
