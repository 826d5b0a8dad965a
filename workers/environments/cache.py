"""Environments, kept by their lock and made of the wheel store's files."""

import fcntl
import hashlib
import shutil
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from app.settings import Settings
from workers.environments.files import exclusive, make_folder, scratch, unwritable
from workers.environments.interpreters import Interpreter, bare_copy, mounts_of_copy
from workers.environments.layout import Sources, lay_out, mounts_of, seal_of_layout
from workers.environments.releases import Wheel
from workers.environments.store.bytecode import Bytecode
from workers.environments.store.pool import Pool, Removals
from workers.environments.store.repairs import Repairs
from workers.environments.store.wheels import WheelStore
from workers.environments.threads import each
from workers.environments.transfers import Transfers
from workers.sandbox import Mount, shows_any_folder

_PARALLEL_FETCHES = 4
_ABANDONED_SECONDS = 24 * 3600
# Hard links take no space, but the folders that hold them do.
_FOLDER_SHARE = 0.03
# Sweeping the pool looks at every file, so an eviction makes room for more than the next build.
_SHARE_AFTER_EVICTION = 0.9


@dataclass(frozen=True)
class Environment:
    """Usable only in a sandbox: its interpreter is a link that leads nowhere on the host.

    `parts` are the cache's folders that it is made of, and `as_of` is the cache's last repair before its lease.
    """

    mounts: tuple[Mount, ...]
    downloaded_bytes: int
    installed_bytes: int
    parts: tuple[Path, ...] = ()
    as_of: int = 0
    sources: Sources | None = None


class EnvironmentCache:
    """Each environment's `wheels` file lists its store entries and dates its last use. A lock on it is a lease."""

    def __init__(self, settings: Settings) -> None:
        self._cache_dir = settings.cache_dir
        self._root = settings.cache_dir / "environments"
        self._may_mount = shows_any_folder(settings)
        self._max_bytes = settings.cache_size
        self._transfers = Transfers(settings.stall_seconds)
        self._pool = Pool(settings.cache_dir)
        self._store = WheelStore(settings.cache_dir, self._transfers, self._pool)
        self._bytecode = Bytecode(settings.cache_dir, self._pool)
        self.repairs = Repairs(settings.cache_dir, self._store)

    def missing(self, wheels: Sequence[Wheel]) -> list[Wheel]:
        return [wheel for wheel in wheels if not self._store.entry(wheel).exists()]

    def metadata(self, wheel: Wheel) -> str:
        """Empty for a wheel that is not in the cache."""
        found = (self._store.entry(wheel) / "files").glob("*.dist-info/METADATA")
        return next((path.read_text("utf-8", "replace") for path in found), "")

    def download_size(self, wheels: Sequence[Wheel]) -> int:
        return sum(each(self._transfers.size, self.missing(wheels), _PARALLEL_FETCHES))

    @contextmanager
    def lease(self, wheels: Sequence[Wheel], interpreter: Interpreter, script: str = "") -> Iterator[Environment]:
        """Build the environment if need be, compile what `script` is likely to import.

        It is kept from eviction until the block ends.
        """
        entries = [self._store.entry(wheel) for wheel in wheels]
        listing = "\n".join(entry.name for entry in entries)
        folder = self._root / f"{interpreter.python}-{hashlib.sha256(listing.encode()).hexdigest()[:24]}"
        with ExitStack() as stack:
            try:
                as_of = self.repairs.latest()
                with exclusive(self._cache_dir, "eviction"):
                    (make_folder(folder) / "wheels").write_text(listing)
                    fcntl.flock(stack.enter_context((folder / "wheels").open()), fcntl.LOCK_SH)
                prefix = bare_copy(interpreter, self._cache_dir, may_mount=self._may_mount)
                fetched = {}
                if not self._is_ready(folder, wheels):
                    self.repairs.mend(filter(Path.exists, entries), thorough=False)
                    fetched = self._build(folder, wheels, interpreter.python)
                    self.evict()
                sources = Sources(folder, interpreter.python, self._store)
                self._bytecode.provide(sources, interpreter, script)
                mounts = (*mounts_of_copy(interpreter, prefix), *mounts_of(folder, interpreter.python, self._store))
            except OSError as error:
                raise unwritable(error) from error
            installed = sum(self._store.size(self._store.entry(wheel)) for wheel in fetched)
            yield Environment(mounts, sum(fetched.values()), installed, (prefix, *entries, folder), as_of, sources)

    def note_compiled(self, environment: Environment, paths: Iterable[str]) -> None:
        """A run says that it had to compile these. The next lease of any release that has them compiles them."""
        try:
            if environment.sources:
                self._bytecode.note(environment.sources, paths)
        except OSError as error:
            raise unwritable(error) from error

    def is_sound(self, environment: Environment, *, thorough: bool) -> bool:
        """Whether a run that has just ended saw the files as they were written. What is damaged is removed."""
        try:
            mended = self.repairs.mend(environment.parts, thorough=thorough)
            return not mended and self.repairs.latest() == environment.as_of
        except OSError as error:
            raise unwritable(error) from error

    def _is_ready(self, folder: Path, wheels: Sequence[Wheel]) -> bool:
        needed = (folder / "complete", folder / "mounted", seal_of_layout(folder).record)
        return all(path.exists() for path in needed) and not self.missing(wheels)

    def _build(self, folder: Path, wheels: Sequence[Wheel], python: str) -> dict[Wheel, int]:
        """Returns the bytes that it fetched. Every step can be repeated, so the next build finishes one cut short."""
        fetched: dict[Wheel, int] = {}
        with exclusive(self._cache_dir, f"environment/{folder.name}"):
            layout = seal_of_layout(folder)
            if not layout.record.exists() and all(path.exists() for path in (folder / "complete", *layout.parts)):
                # An earlier release built it, and may be running in it.
                layout.write()
            while not self._is_ready(folder, wheels):
                as_of = self.repairs.latest()
                (folder / "complete").unlink(missing_ok=True)
                sizes = each(self._store.provide, wheels, _PARALLEL_FETCHES)
                fetched |= {wheel: size for wheel, size in zip(wheels, sizes, strict=True) if size}
                lay_out(folder, python, wheels, self._store)
                (folder / "complete").touch()
                if self.repairs.latest() != as_of:
                    # A repair meanwhile may have removed a wheel that is already linked here.
                    (folder / "complete").unlink(missing_ok=True)
        return fetched

    def evict(self) -> None:
        """Remove the least recently used environments, and the wheels that only they use, until the cache fits."""
        for leftover in self._cache_dir.glob("tmp/*"):
            if _age(leftover) > _ABANDONED_SECONDS:
                shutil.rmtree(leftover, ignore_errors=True)
        with exclusive(self._cache_dir, "sweep"):
            with exclusive(self._cache_dir, "eviction"):
                if _Usage(self._root, self._store).size + self._pool.size() <= self._max_bytes:
                    return
            self._pool.sweep()
            with scratch(self._cache_dir) as trash, exclusive(self._cache_dir, "eviction"):
                self._discard(trash)
            self._pool.sweep()

    def _discard(self, trash: Path) -> None:
        usage, removals, pooled = _Usage(self._root, self._store), Removals(), self._pool.size()
        for listing in sorted(usage.users, key=_age, reverse=True):
            if usage.size + pooled - removals.size <= _SHARE_AFTER_EVICTION * self._max_bytes:
                break
            if not _is_leased(listing):
                for folder in (listing.parent, *usage.drop(listing)):
                    removals.add(folder.rename(trash / folder.name))


class _Usage:
    """The store's entries, and the `users` of each by their listings."""

    def __init__(self, environments: Path, store: WheelStore) -> None:
        self._root = store.root
        self._sizes = {
            entry.name: (store.size(entry), store.size_outside_pool(entry)) for entry in store.root.glob("*")
        }
        self.users = {file: set(file.read_text(errors="replace").split()) for file in environments.glob("*/wheels")}

    @property
    def size(self) -> float:
        """The bytes that the pool does not count."""
        linked = sum(self._sizes[name][0] for names in self.users.values() for name in names if name in self._sizes)
        return sum(own for _, own in self._sizes.values()) + _FOLDER_SHARE * linked

    def drop(self, listing: Path) -> list[Path]:
        """Returns the entries that no environment uses any more."""
        del self.users[listing]
        unused = set(self._sizes).difference(*self.users.values())
        for name in unused:
            del self._sizes[name]
        return [self._root / name for name in unused]


def _age(path: Path) -> float:
    try:
        return time.time() - path.stat().st_mtime
    except FileNotFoundError:
        return 0


def _is_leased(listing: Path) -> bool:
    with listing.open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False
