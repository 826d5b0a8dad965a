"""One build: the runs in the sandbox that turn a source into a wheel, and the budget that they share."""

import json
import re
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from packaging import requirements
from packaging.markers import UndefinedComparison, UndefinedEnvironmentName
from packaging.utils import canonicalize_name
from pydantic import Base64Bytes, BaseModel, Field

from app.domain.errors import RefusedInput, ServiceFault
from app.domain.requirement import Requirement, parse_requirement
from app.settings import Settings
from workers import stalls
from workers.environments.builds import hooks
from workers.environments.builds.metadata import BuildFailed
from workers.environments.builds.source import Source
from workers.environments.cache import EnvironmentCache
from workers.environments.interpreters import Interpreter
from workers.environments.layout import ENVIRONMENT_DIR, VARIABLES
from workers.environments.releases import Wheel, python_settled
from workers.environments.request import EnvironmentRequest, Unbuildable
from workers.environments.resolver import Resolver
from workers.sandbox import Command, Execution, Sandbox, limits_from
from workers.sandbox.protocol import INPUT_DIR, Limit

# By then setuptools had the hooks for projects that only have a `setup.py`.
_FIRST_HOOKS = datetime(2019, 3, 1, tzinfo=UTC)
_MAX_ROUNDS = 3
_MAX_DOWNLOAD_BYTES = 256 * 2**20
_MAX_ANSWER_BYTES = 64 * 2**20
# A source has no history. These are read by setuptools-scm and hatch-vcs, pbr, PDM, and the ports of dunamai.
_VERSION_VARIABLES = (
    "SETUPTOOLS_SCM_PRETEND_VERSION",
    "PBR_VERSION",
    "PDM_BUILD_SCM_VERSION",
    "POETRY_DYNAMIC_VERSIONING_BYPASS",
    "UV_DYNAMIC_VERSIONING_BYPASS",
)
_ERROR_LINE = re.compile(r"(?im)^.*error\b.*$")


class _BuildSystem(BaseModel):
    requires: list[str] = ["setuptools", "wheel"]
    backend: str | None = Field(default=None, alias="build-backend")
    path: list[str] = Field(default=[], alias="backend-path")


class _Answer(BaseModel):
    project: str = ""
    requires: list[str] = []
    wheel: Base64Bytes = b""


@dataclass(frozen=True)
class BuildTools:
    """What builds share with runs."""

    settings: Settings
    resolver: Resolver
    cache: EnvironmentCache
    sandbox: Callable[[], Sandbox]

    @property
    def closed(self) -> list[str]:
        """The packages that the operator closed by name. A build could copy one into a wheel that anyone gets."""
        return sorted(canonicalize_name(entry[1:]) for entry in self.settings.open_packages if entry.startswith("-"))


class BuildJob:
    def __init__(self, tools: BuildTools, source: Source, interpreter: Interpreter) -> None:
        self._tools = tools
        self._source = source
        self._interpreter = interpreter
        self._archive = source.read()
        self._seconds_left = tools.settings.build_seconds

    def wheel(self) -> bytes:
        """Raises `BuildFailed`."""
        try:
            system = _BuildSystem.model_validate(tomllib.loads(self._ask([]).project).get("build-system", {}))
        except (ValueError, RecursionError) as error:
            raise BuildFailed("Its pyproject.toml is not valid.") from error
        installed = system.requires if system.backend else ["setuptools", "wheel", *system.requires]
        backend = system.backend or "setuptools.build_meta:__legacy__"
        for _ in range(_MAX_ROUNDS):
            answer = self._ask(self._wheels(installed), backend=backend, path=system.path, installed=installed)
            if not answer.requires:
                return answer.wheel
            installed = [*installed, *answer.requires]
        raise BuildFailed("It keeps asking for more build requirements.")

    def _wheels(self, texts: Sequence[str]) -> list[Wheel]:
        """Build requirements come from wheels alone, so that no build waits for another."""
        python, resolver = self._interpreter.python, self._tools.resolver
        wanted = tuple(dict.fromkeys(each for text in texts if (each := _requirement(text, python))))
        cutoff = max(self._source.date, python_settled(python), _FIRST_HOOKS)
        try:
            lock = resolver.resolve(EnvironmentRequest(python, wanted, cutoff), self._interpreter)
            wheels = resolver.wheels(lock)
        except Unbuildable as error:
            raise BuildFailed(f"Its build requirements cannot be installed. {error}") from error
        if closed := [name for name in self._tools.closed if name in lock.packages]:
            raise BuildFailed(f"Its build needs {closed[0]}, which the operator has closed.")
        if self._tools.cache.download_size(wheels) > _MAX_DOWNLOAD_BYTES:
            raise BuildFailed(f"Its build requirements exceed {_MAX_DOWNLOAD_BYTES // 2**20} MiB.")
        return wheels

    def _ask(self, wheels: Sequence[Wheel], **question: str | list[str]) -> _Answer:
        execution = self._run(wheels, json.dumps({"backend": None, **question}).encode())
        self._seconds_left -= execution.seconds
        if limit := execution.exceeded or (Limit.TIME if self._seconds_left <= 0 else None):
            raise BuildFailed(f"Its build hit the limit on {limit}.")
        if execution.exit_code:
            told = _ERROR_LINE.findall(execution.stderr) or execution.stderr.strip().splitlines()
            raise BuildFailed(told[-1].strip()[:300] if told else f"Its build ended with status {execution.exit_code}.")
        try:
            return _Answer.model_validate_json(execution.stdout)
        except ValueError as error:
            raise BuildFailed("Its build gave no wheel, or one that is too large.") from error

    def _run(self, wheels: Sequence[Wheel], question: bytes) -> Execution:
        cache, script = self._tools.cache, Path(hooks.__file__)
        files = {script.name: script.read_bytes(), hooks.ARCHIVE_FILE: self._archive, hooks.QUESTION_FILE: question}
        argv = (f"{ENVIRONMENT_DIR}/bin/python", "-I", f"{INPUT_DIR}/{script.name}")
        limits = replace(limits_from(self._tools.settings), seconds=self._seconds_left, result_bytes=_MAX_ANSWER_BYTES)
        version = self._source.scm_version
        variables = {**VARIABLES, **(dict.fromkeys(_VERSION_VARIABLES, version) if version else {})}
        with cache.lease(wheels, self._interpreter, "import setuptools.build_meta, wheel.bdist_wheel") as environment:
            stalls.resume()
            execution = self._tools.sandbox().run(Command(argv, environment.mounts, files, variables), limits)
            if not cache.is_sound(environment, thorough=execution.exit_code != 0):
                raise ServiceFault("The cache of environments was damaged during a build.")
        return execution


def _requirement(text: str, python: str) -> Requirement | None:
    """None if its marker is for another Python or system."""
    try:
        marker = requirements.Requirement(text).marker
        if marker and not marker.evaluate({"python_version": python, "python_full_version": f"{python}.99"}):
            return None
        return parse_requirement(text.partition(";")[0])
    except (RefusedInput, ValueError, UndefinedComparison, UndefinedEnvironmentName) as error:
        raise BuildFailed(f"Its build needs {text[:80]!r}, which is not a release on the index.") from error
