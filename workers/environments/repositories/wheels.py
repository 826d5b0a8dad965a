"""Gives the wheel of a pin that names a commit."""

import hashlib
import io
import tarfile
import zipfile
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import lru_cache

from packaging.version import Version

from app.domain.environment import OWN_BUILD, Pin
from app.settings import Settings
from workers.environments.builds.builder import Builder
from workers.environments.builds.metadata import Metadata
from workers.environments.builds.source import Source
from workers.environments.files import scratch
from workers.environments.index import PackageIndex
from workers.environments.interpreters import Interpreter
from workers.environments.releases import ANY_PYTHON, Wheel
from workers.environments.repositories.git import Git, GitError
from workers.environments.repositories.history import History
from workers.environments.repositories.overlays import Template, template_of
from workers.environments.request import Unbuildable
from workers.environments.threads import Turns
from workers.environments.transfers import Transfers

_MAX_TEMPLATE_BYTES = 64 * 2**20


class CommitWheels:
    """A pin's version names a release near its commit, whose wheel spares a pure-Python project its build."""

    def __init__(self, settings: Settings, index: PackageIndex, builder: Builder) -> None:
        self._settings = settings
        self._index = index
        self._builder = builder
        self._transfers = Transfers(settings.stall_seconds)
        self._template = lru_cache(maxsize=16)(self._read_template)
        self._turns = Turns()

    def wheel(self, pin: Pin, interpreter: Interpreter) -> Wheel:
        """Raises `Unbuildable`."""
        assert pin.commit
        if not (location := self._settings.repositories.get(pin.name)):
            raise Unbuildable(f"No repository of {pin.name} is set up here.")
        try:
            history = History(pin.name, location, self._settings.cache_dir)
            if not history.resolve(pin.commit):
                # Another worker, whose mirror is newer, may have found the commit.
                history = History(pin.name, location, self._settings.cache_dir, fresh=True)
            return self._overlaid(history, pin, pin.commit) or self._built(history, pin, pin.commit, interpreter)
        except GitError as error:
            raise Unbuildable(f"The repository of {pin.name} could not be read. {error}") from error

    def _overlaid(self, history: History, pin: Pin, commit: str) -> Wheel | None:
        def pack() -> bytes | None:
            with self._turns.at(pin.name, f"the wheel of {pin.name}"):
                template = self._template(pin.name, pin.version)
            return template.wheel_of(history.git, history.git.tree(commit)) if template else None

        if pin.patch or pin.version == OWN_BUILD:
            return None
        return self._builder.packed(Metadata(pin.name, pin.version), commit, pack)

    def _read_template(self, name: str, version: str) -> Template | None:
        history = History(name, self._settings.repositories[name], self._settings.cache_dir)
        release, tag = self._index.release(name, version), history.releases.get(Version(version))
        pure = [each for each in release.wheels if each.tags & ANY_PYTHON] if release else []
        if not pure or not tag or pure[0].size > _MAX_TEMPLATE_BYTES:
            return None
        with scratch(self._settings.cache_dir) as folder, suppress(zipfile.BadZipFile):
            archive = self._transfers.download(pure[0], folder)
            with zipfile.ZipFile(archive) as wheel:
                is_small = sum(each.file_size for each in wheel.infolist()) <= self._settings.run_disk
            return template_of(archive.read_bytes(), history.git.tree(tag)) if is_small else None
        return None

    def _built(self, history: History, pin: Pin, commit: str, interpreter: Interpreter) -> Wheel:
        version = f"{Version(history.release_before(commit) or '0').base_version}.post0+g{commit[:9]}"

        def read() -> bytes:
            trees: AbstractContextManager[tuple[Git, str]] = nullcontext((history.git, commit))
            if pin.patch:
                trees = history.git.patched(commit, pin.patch, self._settings.cache_dir)
            try:
                with trees as (git, tree):
                    return _archive(git, tree, f"{pin.name}-{version}")
            except GitError as error:
                raise Unbuildable(f"The patch does not apply: {error}" if pin.patch else str(error)) from error

        digest = hashlib.sha256(f"{pin.name} {commit} {pin.patch or ''}".encode()).hexdigest()
        source = Source(pin.name, None, digest, history.time_of(commit), read, version)
        return self._builder.build(source, interpreter)[0]


def _archive(git: Git, tree: str, folder: str) -> bytes:
    """The folder's name is where Versioneer looks for a version when there is no history."""
    entries, packed = git.tree(tree), io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for (path, entry), content in zip(entries.items(), git.contents(list(entries.values())), strict=True):
            member = tarfile.TarInfo(f"{folder}/{path}")
            # A wheel cannot hold a time before 1980.
            member.mode, member.mtime = int(entry.mode, 8) & 0o777 or 0o777, 10**9
            if entry.mode == "120000":
                member.type, member.linkname = tarfile.SYMTYPE, content.decode(errors="replace")
            else:
                member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()
