"""Keeps what is derived from the catalog on disk, so that a start derives only what is new."""

import contextlib
import hashlib
import json
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from app.folders import make_folder

SHIPPED = Path(__file__).with_name("derived")
"""What is derived from the shipped entries, which spares a first start the reading of them all."""

_APP = Path(__file__).parents[1]
# What is derived depends on the code and the data of these packages, and on nothing else of the project.
_DERIVING = ("catalog", "distributions", "domain", "intake", "matching", "source")
_NOT_DERIVING = ("entries", SHIPPED.name, "__pycache__")


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]


def remembered(path: Path, derive: Mapping[str, Callable[[], Any]]) -> dict[str, Any]:
    """Return a JSON value for each key of `derive`, calling only the functions whose values are not shipped or kept.

    A key is a digest of what its value is derived from. A file that is damaged, unwritable or from other code only
    costs time.
    """
    shipped = _shipped(path.name)
    own = {key: function for key, function in derive.items() if key not in shipped}
    known = read(path, _code_digest()) if own else {}
    values = {key: known[key] if key in known else function() for key, function in own.items()}
    if not values.keys() <= known.keys():
        write(path, values, _code_digest())
    return shipped | values


def ship(name: str, values: Mapping[str, Any]) -> None:
    """Make these the package's own values for the files of that name. A line each keeps the diffs short."""
    lines = (f"{json.dumps(key)}:{json.dumps(values[key], separators=(',', ':'))}" for key in values)
    (SHIPPED / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def _shipped(name: str) -> dict[str, Any]:
    """No digest of the code guards these. A test does, by deriving them again."""
    path = SHIPPED / f"{name}.json"
    return dict(json.loads(path.read_bytes())) if path.exists() else {}


def read(path: Path, basis: bytes) -> dict[str, Any]:
    """What was written with the same `basis`, which is all that the values depend on besides their keys."""
    try:
        checksum, _, body = path.read_bytes().partition(b"\n")
    except OSError:
        return {}
    return dict(json.loads(body)) if checksum == _checksum(basis, body) else {}


def write(path: Path, values: Mapping[str, Any], basis: bytes) -> None:
    body = json.dumps(values, separators=(",", ":")).encode()
    write_if_possible(path, b"%s\n%s" % (_checksum(basis, body), body))


def write_if_possible(path: Path, content: bytes) -> None:
    # Several processes may start at once, and none may read half a file.
    draft = path.with_name(f"{path.name}.{os.urandom(8).hex()}")
    with contextlib.suppress(OSError):
        make_folder(path.parent)
        try:
            draft.write_bytes(content)
            draft.chmod(0o644)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def files_in(folder: Path, skipping: tuple[str, ...] = ()) -> Iterator[tuple[str, bytes]]:
    """Yield the path and the content of each file below the folder, in a fixed order."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name not in skipping)
        for name in sorted(name for name in names if not name.startswith(".")):
            with open(path := f"{parent}/{name}", "rb", buffering=0) as file:
                yield path, file.read()


def _checksum(basis: bytes, body: bytes) -> bytes:
    return digest(basis + body).encode()


@cache
def _code_digest() -> bytes:
    code = hashlib.sha256(sys.version.encode())
    for package in _DERIVING:
        for _, content in files_in(_APP / package, _NOT_DERIVING):
            code.update(content)
    return code.digest()
