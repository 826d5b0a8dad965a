"""Gives the wheel of a source, and builds it only once for each Python."""

import hashlib
import logging
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

from packaging.version import Version

from app.domain.errors import ServiceFault
from workers.environments.builds.job import BuildJob, BuildTools
from workers.environments.builds.metadata import BuildFailed, Metadata, read_metadata
from workers.environments.builds.source import Source
from workers.environments.builds.store import BuildStore
from workers.environments.files import exclusive, scratch, unwritable
from workers.environments.interpreters import Interpreter
from workers.environments.releases import ANY_PYTHON, Wheel
from workers.environments.request import Unbuildable, end_of
from workers.environments.resolutions import Resolutions
from workers.environments.transfers import Transfers
from workers.sandbox import SandboxUnavailable

_log = logging.getLogger(__name__)

_SHARE_OF_THE_CACHE = 0.05


class Builder:
    def __init__(self, tools: BuildTools) -> None:
        self._tools = tools
        self._settings = settings = tools.settings
        self._store = BuildStore(settings.cache_dir, int(settings.cache_size * _SHARE_OF_THE_CACHE))
        self._failures = Resolutions(settings.cache_dir)
        self._transfers = Transfers(settings.stall_seconds)

    def build_release(self, name: str, version: str, sdist: Wheel, interpreter: Interpreter) -> tuple[Wheel, Metadata]:
        def read() -> bytes:
            with scratch(self._settings.cache_dir) as folder:
                return self._transfers.download(sdist, folder).read_bytes()

        digest = sdist.sha256 or hashlib.sha256(read()).hexdigest()
        date = end_of((sdist.uploaded or datetime.now(UTC)).date())
        return self.build(Source(name, version, digest, date, read), interpreter)

    def build(self, source: Source, interpreter: Interpreter) -> tuple[Wheel, Metadata]:
        """Raises `Unbuildable`. A failure is remembered for a day, unless the budget changes."""
        try:
            path, wheel = self._kept_or_built(source, interpreter)
            metadata = self._checked(wheel, source)
        except BuildFailed as error:
            raise Unbuildable(f"{source} does not build from source on Python {interpreter.python}. {error}") from error
        except SandboxUnavailable as error:
            _log.warning("The sandbox failed: %s", error)
            raise ServiceFault("The sandbox failed; the service's log has the cause.") from error
        except OSError as error:
            raise unwritable(error) from error
        return _wheel_at(path, metadata, source.date), metadata

    def packed(self, metadata: Metadata, commit: str, pack: Callable[[], bytes | None]) -> Wheel | None:
        """The wheel that `pack` makes of a commit without running any of its code, if it makes one."""
        key = hashlib.sha256(f"{metadata.stem} {commit}".encode()).hexdigest()[:32]
        try:
            with exclusive(self._settings.cache_dir, f"packing/{key}"):
                kept = self._store.recall(key) or ((wheel := pack()) and self._store.remember(key, wheel))
                return _wheel_at(kept[0], metadata, None) if kept else None
        except OSError as error:
            raise unwritable(error) from error

    def _kept_or_built(self, source: Source, interpreter: Interpreter) -> tuple[Path, bytes]:
        key = hashlib.sha256(f"{source.digest} {interpreter.python} {self._tools.closed}".encode()).hexdigest()[:32]
        if kept := self._store.recall(key):
            return kept
        failure = ("build", key, str(source), self._settings.build_seconds)
        with exclusive(self._settings.cache_dir, f"build/{key}"):
            if kept := self._store.recall(key):
                return kept
            if cause := self._failures.recall(failure, source.date):
                raise BuildFailed(cause)
            _log.info("Building %s from source for Python %s", source, interpreter.python)
            try:
                wheel = BuildJob(self._tools, source, interpreter).wheel()
                self._checked(wheel, source)
            except BuildFailed as error:
                self._failures.remember(failure, str(error))
                raise
            return self._store.remember(key, wheel)

    def _checked(self, wheel: bytes, source: Source) -> Metadata:
        metadata = read_metadata(wheel, self._settings.run_disk)
        if metadata.name != source.name or Version(source.version or metadata.version) != Version(metadata.version):
            raise BuildFailed(f"It gave a wheel of {metadata.name} {metadata.version}.")
        return metadata


def _wheel_at(path: Path, metadata: Metadata, date: datetime | None) -> Wheel:
    size, digest = path.stat().st_size, path.name.rpartition("-")[2]
    return Wheel(metadata.filename, path.as_uri(), ANY_PYTHON, size, date, sha256=digest)
