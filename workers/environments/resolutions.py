"""Remembers what the index and the resolver answered: bisections of a package ask for the same releases and dates."""

import hashlib
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from workers.environments.files import make_folder, scratch

FRESH_SECONDS = 600

# The index's past changes only when a release is yanked or deleted.
SETTLED_SECONDS = 24 * 3600


class Resolutions:
    """A question is any value whose `repr` says all that the answer depends on. Only its digest is stored."""

    def __init__(self, cache_dir: Path) -> None:
        self._cache_dir = cache_dir
        self._root = cache_dir / "resolutions"

    def recall(self, question: object, cutoff: datetime | None) -> str | None:
        """An answer that later uploads could change is kept only as long as the index's listings.

        Each ends in its digest, as one that was cut short would pass for a lock with fewer packages.
        """
        file = self._file(question)
        with suppress(FileNotFoundError):
            written = file.stat().st_mtime
            is_settled = cutoff is not None and cutoff.timestamp() < written
            if time.time() - written < (SETTLED_SECONDS if is_settled else FRESH_SECONDS):
                answer, _, digest = file.read_bytes().decode(errors="replace").rpartition("\n")
                return answer if digest == _digest(answer) else None
        return None

    def remember(self, question: object, answer: str) -> None:
        for file in make_folder(self._root).iterdir():
            with suppress(FileNotFoundError):
                if time.time() - file.stat().st_mtime > SETTLED_SECONDS:
                    file.unlink()
        with scratch(self._cache_dir) as folder:
            (folder / "answer").touch(0o600)
            (folder / "answer").write_bytes(f"{answer}\n{_digest(answer)}".encode())
            (folder / "answer").rename(self._file(question))

    def _file(self, question: object) -> Path:
        return self._root / _digest(repr(question))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]
