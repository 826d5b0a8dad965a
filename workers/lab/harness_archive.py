"""The harness as a zip application, under a package name that no script's own module has."""

import hashlib
import io
import zipfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from workers import harness
from workers.environments.files import exclusive, make_folder, unwritable
from workers.environments.interpreters import Interpreter
from workers.environments.store.compiler import compile_sources
from workers.sandbox.protocol import INPUT_DIR

HARNESS_FILE = "harness.zip"

_START = b"import sys\nfrom reprobot_harness.main import main\nmain(*sys.argv[1:])\n"


@cache
def source_archive() -> bytes:
    return _zipped(_sources())


@cache
def _sources() -> dict[str, bytes]:
    root = Path(harness.__file__).parent
    modules = {f"reprobot_harness/{path.relative_to(root)}": path.read_bytes() for path in sorted(root.rglob("*.py"))}
    return {"__main__.py": _START, **modules}


@cache
def compiled_archive(interpreter: Interpreter, cache_dir: Path, *, whole: bool) -> bytes:
    """With bytecode from the clean interpreter, as a run would otherwise compile each module twice.

    Unless `whole`, the subpackages have none. They are most of the code, and only some runs import them.
    """
    name = f"{interpreter.python}-{hashlib.sha256(source_archive()).hexdigest()[:16]}{'' if whole else '-top'}"
    kept = cache_dir / "harness" / name
    try:
        with exclusive(cache_dir, f"harness/{name}"):
            digest, _, archive = (kept.read_bytes() if kept.exists() else b"").partition(b"\n")
            if digest != _digest(archive):
                archive = _compiled(interpreter, whole=whole)
                (make_folder(kept.parent) / name).write_bytes(_digest(archive) + b"\n" + archive)
    except OSError as error:
        raise unwritable(error) from error
    return archive


def _compiled(interpreter: Interpreter, *, whole: bool) -> bytes:
    folder = f"{INPUT_DIR}/{HARNESS_FILE}/"
    wanted = {folder + name: source for name, source in _sources().items() if whole or name.count("/") < 2}
    # A module that gets no bytecode is imported from its source.
    compiled = compile_sources(wanted, interpreter)
    return _zipped({**_sources(), **{f"{path.removeprefix(folder)}c": data for path, data in compiled.items()}})


def _zipped(files: Mapping[str, bytes]) -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        for name, data in files.items():
            # A name alone would be dated now, and the digest would change.
            zipped.writestr(zipfile.ZipInfo(name), data)
    return archive.getvalue()


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).hexdigest().encode()
