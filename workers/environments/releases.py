"""A package's releases, and which of their wheels this machine can install."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache
from operator import itemgetter
from pathlib import Path
from urllib.parse import unquote, urlsplit

from packaging import tags
from packaging.specifiers import SpecifierSet
from packaging.version import Version

ANY_PYTHON = frozenset({tags.Tag("py3", "none", "any")})

_EARLY_PYTHONS = {6: datetime(2016, 12, 23, tzinfo=UTC), 7: datetime(2018, 6, 27, tzinfo=UTC)}
_WHEELS_LAG = timedelta(days=180)


def python_settled(python: str) -> datetime:
    """When most packages had wheels for a Python. Since 3.8 there has been one each October."""
    minor = Version(python).minor
    return _EARLY_PYTHONS.get(minor, datetime(2011 + minor, 10, 1, tzinfo=UTC)) + _WHEELS_LAG


@dataclass(frozen=True)
class Wheel:
    """A wheel, or a source archive that stands for the one built from it.

    `url` may carry the index's credentials, so it stays on the host.
    """

    filename: str
    url: str
    tags: frozenset[tags.Tag]
    size: int = 0
    uploaded: datetime | None = None
    requires_python: SpecifierSet | None = None
    sha256: str | None = None

    def preference(self, python: str) -> int | None:
        """Lower is better; None when the wheel does not fit that Python on this machine."""
        rank = _best_rank(self.tags, python)
        return rank if rank is not None and self.admits(python) else None

    def admits(self, python: str) -> bool:
        # Bounds such as >=3.7.1 are about patch releases, and an installed interpreter is a late one.
        return not self.requires_python or self.requires_python.contains(f"{python}.99")

    @property
    def local_file(self) -> Path | None:
        return (
            Path(unquote(urlsplit(self.url).path, errors="surrogateescape")) if self.url.startswith("file:") else None
        )

    @property
    def is_source(self) -> bool:
        return self.filename.endswith((".tar.gz", ".zip"))


@dataclass(frozen=True)
class Release:
    """`uploaded` is None where the index, or the local wheel folder, gives no time.

    It has a `source` only if that is to be built.
    """

    version: Version
    wheels: tuple[Wheel, ...] = ()
    uploaded: datetime | None = None
    yanked: bool = False
    source: Wheel | None = None

    def admits(self, python: str) -> bool:
        """Whether it declares that it runs on that Python, with a wheel for it or without."""
        return all(file.admits(python) for file in ([self.source] if self.source else self.wheels[:1]))

    def wheel_for(self, python: str) -> Wheel | None:
        files = [self.source] if self.source else self.wheels
        fitting = [(rank, wheel) for wheel in files if (rank := wheel.preference(python)) is not None]
        return min(fitting, key=itemgetter(0))[1] if fitting else None


@lru_cache(maxsize=8192)
def _best_rank(offered: frozenset[tags.Tag], python: str) -> int | None:
    ranks = _tag_ranks(python)
    return min((ranks[tag] for tag in offered if tag in ranks), default=None)


@cache
def _tag_ranks(python: str) -> dict[tags.Tag, int]:
    version = Version(python).release
    interpreter = "cp" + python.replace(".", "")
    abi = interpreter + ("m" if version < (3, 8) else "")
    supported = [*tags.cpython_tags(version, [abi]), *tags.compatible_tags(version, interpreter)]
    return {tag: rank for rank, tag in reversed(list(enumerate(supported)))}
