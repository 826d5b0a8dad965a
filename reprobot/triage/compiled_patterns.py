"""Keeps the code of regular expressions on disk, as compiling intake's takes a third of a short command.

`re` has no public way to store a compiled pattern, so this repeats the last steps of its compiler, on the versions of
Python whose steps are known.
"""

import importlib
import re
import sys
import zlib
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from app.catalog import memo

BASIS = f"packed {sys.version}".encode()
_NEWEST_KNOWN = (3, 14)


@contextmanager
def patterns_kept(path: Path) -> Iterator[None]:
    """What the block compiles is stored, so it must not see a report. It is for the start, before any other thread."""
    if sys.implementation.name != "cpython" or sys.version_info[:2] > _NEWEST_KNOWN:
        yield
        return
    compiler: Any = importlib.import_module("re._compiler")
    original, known, used = compiler.compile, memo.read(path, BASIS), {}

    def compile_once(pattern: object, flags: int = 0) -> re.Pattern[Any]:
        if not isinstance(pattern, str):
            return original(pattern, flags)  # type: ignore[no-any-return]
        key = f"{flags} {pattern}"
        if key in known:
            used[key] = known[key]
        else:
            parsed = compiler._parser.parse(pattern, flags)
            state = parsed.state
            used[key] = flags | state.flags, _packed(compiler._code(parsed, flags)), state.groups, state.groupdict
        all_flags, code, groups, numbers = used[key]
        names = {number: name for name, number in numbers.items()}
        by_number = tuple(map(names.get, range(groups)))
        return compiler._sre.compile(pattern, all_flags, _unpacked(code), groups - 1, numbers, by_number)  # type: ignore[no-any-return]

    compiler.compile = compile_once
    try:
        yield
    finally:
        compiler.compile = original
    if not used.keys() <= known.keys():
        memo.write(path, used, BASIS)


def _packed(code: list[int]) -> str:
    """As JSON numbers, the code would take longer to read than all else that is done with it."""
    return zlib.compress(array("I", code).tobytes(), 1).hex()


def _unpacked(text: str) -> list[int]:
    return array("I", zlib.decompress(bytes.fromhex(text))).tolist()
