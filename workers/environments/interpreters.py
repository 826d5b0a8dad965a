"""Finds the machine's Pythons, and shows each to the sandbox without its packages."""

import hashlib
import os
import shutil
import stat
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version

from app.settings import Settings
from workers.environments.files import exclusive, make_folder, scratch
from workers.environments.store.seals import Seal
from workers.sandbox.protocol import Mount

INTERPRETER_DIR = "/opt/python"

_SYSTEM_PREFIXES = (Path("/usr"), Path("/usr/local"))
_NOT_A_COPY = ".mounted"
_PACKAGES = ("site-packages", "dist-packages")
_UNUSED = ("test", "tests", "idlelib")
_NOT_COPIED = shutil.ignore_patterns(*_PACKAGES, *_UNUSED, "sitecustomize.py", "*.a", "*.opt-?.pyc")


@dataclass(frozen=True)
class Interpreter:
    """The operator's own installation. No reporter's package is ever on its path."""

    python: str
    prefix: Path

    @property
    def executable(self) -> Path:
        return self.prefix / "bin" / f"python{self.python}"

    @property
    def standard_library(self) -> Path | None:
        folders = (self.prefix / lib / f"python{self.python}" for lib in ("lib", "lib64"))
        return next((folder for folder in folders if os.path.isfile(folder / "os.py")), None)

    @property
    def headers(self) -> Path | None:
        """What the build of a C extension includes. Debian has them in a package of their own."""
        folders = (self.prefix / "include" / f"python{self.python}{flags}" for flags in ("", "m"))
        return next((folder for folder in folders if os.path.isfile(folder / "Python.h")), None)


def find_interpreters(settings: Settings) -> dict[str, Interpreter]:
    """One interpreter for each wanted minor version that is installed, oldest first."""
    prefixes = list(_prefixes(settings))
    found = {}
    for python in sorted(settings.pythons, key=Version):
        for interpreter in (Interpreter(python, prefix) for prefix in prefixes):
            if os.access(interpreter.executable, os.X_OK) and interpreter.standard_library:
                found[python] = interpreter
                break
    return found


def _prefixes(settings: Settings) -> Iterator[Path]:
    home = Path.home()
    data_home = Path(os.environ.get("XDG_DATA_HOME") or home / ".local/share")
    collections = (
        *map(Path, settings.python_dirs),
        Path(os.environ.get("UV_PYTHON_INSTALL_DIR") or data_home / "uv/python"),
        Path(os.environ.get("PYENV_ROOT") or home / ".pyenv") / "versions",
    )
    for collection in collections:
        yield collection
        if os.access(collection, os.R_OK) and collection.is_dir():
            # Longer names first, so that 3.11.10 comes before 3.11.9.
            yield from sorted(collection.iterdir(), key=lambda path: (len(path.name), path.name), reverse=True)
    yield Path(sys.base_prefix)
    yield from (Path(folder).resolve().parent for folder in os.get_exec_path() if os.path.isabs(folder))


def bare_copy(interpreter: Interpreter, cache_dir: Path, *, may_mount: bool) -> Path:
    """The interpreter without its packages, in the cache: a run's user may not be able to read the original.

    If the sandbox `may_mount` any folder of the host, a standard library that can be shown as it is stays out.
    """
    status = interpreter.executable.stat()
    original = f"{interpreter.prefix} {status.st_size} {status.st_mtime_ns} {interpreter.headers}"
    original += " mounted" if may_mount else ""
    identity = hashlib.sha256(original.encode()).hexdigest()[:12]
    target = make_folder(cache_dir / "interpreters") / f"{interpreter.python}-{identity}"
    if not (target.exists() and seal_of_copy(target).record.exists()):
        with exclusive(cache_dir, f"interpreter/{identity}"), scratch(cache_dir) as folder:
            if not target.exists():
                _copy(interpreter, folder / "prefix", may_mount=may_mount)
                seal_of_copy(folder / "prefix").write()
                (folder / "prefix").rename(target)
            elif not seal_of_copy(target).record.exists():
                seal_of_copy(target).write()
    return target


def mounts_of_copy(interpreter: Interpreter, copy: Path) -> list[Mount]:
    library = interpreter.standard_library
    assert library is not None
    inside, mounts = library.relative_to(interpreter.prefix), [Mount(copy, INTERPRETER_DIR)]
    # The folder that stands for a library that was not copied also covers the operator's packages.
    if os.path.exists(copy / inside / _NOT_A_COPY):
        covered = (name for name in _PACKAGES if os.path.isdir(library / name))
        mounts.append(Mount(library, f"{INTERPRETER_DIR}/{inside}"))
        mounts += (Mount(copy / inside, f"{INTERPRETER_DIR}/{inside}/{name}") for name in covered)
    return mounts


def seal_of_copy(prefix: Path) -> Seal:
    return Seal(prefix / "size", (prefix / "bin", *sorted(prefix.glob("lib*"))))


def _can_be_shown(library: Path) -> bool:
    """Whether any user reads all of it, nothing in it leads elsewhere, and none of it is the operator's own code."""
    waiting = [str(library)]
    while waiting:
        if os.stat(folder := waiting.pop()).st_mode & 0o005 != 0o005:
            return False
        with os.scandir(folder) as entries:
            for entry in entries:
                mode = entry.stat(follow_symlinks=False).st_mode
                if stat.S_ISLNK(mode) or not mode & stat.S_IROTH or entry.name == "sitecustomize.py":
                    return False
                if stat.S_ISDIR(mode) and entry.name not in (*_PACKAGES, *_UNUSED):
                    waiting.append(entry.path)
    return True


def _copy(interpreter: Interpreter, prefix: Path, *, may_mount: bool) -> None:
    library = interpreter.standard_library
    assert library is not None
    _copy_file(interpreter.executable, make_folder(prefix / "bin") / interpreter.executable.name)
    copied = prefix / library.relative_to(interpreter.prefix)
    if may_mount and _can_be_shown(library):
        (make_folder(copied) / _NOT_A_COPY).write_text("The standard library is mounted from where it is installed.\n")
    else:
        shutil.copytree(library, copied, ignore=_NOT_COPIED, copy_function=_copy_file, ignore_dangling_symlinks=True)
    if headers := interpreter.headers:
        shutil.copytree(headers, prefix / "include" / headers.name, copy_function=_copy_file)
    # A private prefix, such as conda's, brings its own OpenSSL and the like.
    pattern = f"libpython{interpreter.python}*.so*" if interpreter.prefix in _SYSTEM_PREFIXES else "*.so*"
    for shared in library.parent.glob(pattern):
        if shared.is_symlink() and "/" not in os.readlink(shared):
            (make_folder(prefix / "lib") / shared.name).symlink_to(os.readlink(shared))
        elif shared.is_file():
            _copy_file(shared, make_folder(prefix / "lib") / shared.name)
    for folder, _, _ in os.walk(prefix):
        os.chmod(folder, 0o755)


def _copy_file(source: str | Path, target: str | Path) -> None:
    """Readable by all, and with its time, by which the standard library's bytecode is known to be current."""
    status = os.stat(source)
    shutil.copyfile(source, target)
    os.chmod(target, 0o755 if status.st_mode & 0o100 else 0o644)
    os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))
