"""Reads a few files of a wheel by range requests, without downloading it. The wheel is untrusted."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO

from app.domain.errors import ServiceFault
from workers.environments.releases import Wheel
from workers.environments.resolutions import Resolutions
from workers.environments.transfers import Transfers

_BLOCK_BYTES = 128 * 1024
_SMALL_BYTES = 2 * _BLOCK_BYTES
_MAX_FETCHED_BYTES = 8 * 2**20
_MAX_READ_BYTES = 8 * 2**20
_MAX_FILES = 4
_MAX_FILES_AT_HAND = 40


class WheelSources:
    """Keeps what was found, by the signs' positions: their text is from a report."""

    def __init__(self, transfers: Transfers, cache_dir: Path) -> None:
        self._transfers = transfers
        self._kept = Resolutions(cache_dir)

    def find(self, wheel: Wheel, files: str, signs: Sequence[str]) -> tuple[str, ...] | None:
        question = ("source", wheel.url, wheel.sha256, files, tuple(signs))
        if (kept := self._kept.recall(question, wheel.uploaded)) is not None:
            return tuple(signs[int(position)] for position in kept.split())
        if (found := find_in_wheel(self._transfers, wheel, files, signs)) is not None:
            with suppress(OSError):
                self._kept.remember(question, " ".join(str(signs.index(sign)) for sign in found))
        return found


def find_in_wheel(transfers: Transfers, wheel: Wheel, files: str, signs: Sequence[str]) -> tuple[str, ...] | None:
    """Those regular expressions among `signs` that occur in the `files`. None when the wheel cannot be read so."""
    try:
        with zipfile.ZipFile(wheel.local_file or _opened(transfers, wheel)) as archive:
            names = sorted(filter(re.compile(files).fullmatch, archive.namelist()), key=len)
            names = names[: _MAX_FILES_AT_HAND if transfers.size(wheel) <= _SMALL_BYTES else _MAX_FILES]
            most = _MAX_READ_BYTES // max(_MAX_FILES, len(names))
            texts = [archive.open(name).read(most).decode(errors="replace") for name in names]
    except (ServiceFault, OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error):
        return None
    return tuple(sign for sign in signs if any(re.search(sign, text) for text in texts))


def _opened(transfers: Transfers, wheel: Wheel) -> IO[bytes]:
    """A small wheel comes whole, as the way to one file takes four requests."""
    size = transfers.size(wheel)
    if 0 < size <= _SMALL_BYTES:
        return io.BytesIO(transfers.part(wheel, 0, size))
    return io.BufferedReader(_Ranges(size, partial(transfers.part, wheel)), _BLOCK_BYTES)


class _Ranges(io.RawIOBase):
    def __init__(self, size: int, fetch: Callable[[int, int], bytes]) -> None:
        self._size = size
        self._fetch = fetch
        self._position = self._fetched = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        end = min(self._size, self._position + len(buffer))
        if end <= self._position:
            return 0
        self._fetched += end - self._position
        if self._fetched > _MAX_FETCHED_BYTES:
            raise OSError("Reading it costs as much as a download.")
        data = self._fetch(self._position, end)
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
