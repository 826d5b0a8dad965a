"""Decides which releases are built from source."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from packaging.tags import Tag, platform_tags

from workers.environments.releases import Release, Wheel

_MAX_SOURCE_BYTES = 32 * 2**20
# A larger compiled wheel takes many minutes to build, and libraries that the sandbox lacks.
_MAX_COMPILED_BYTES = 2 * 2**20
_PLATFORMS = frozenset({"any", *platform_tags()})


def with_sources_worth_building(releases: Sequence[Release]) -> tuple[Release, ...]:
    """A release keeps its source only if it has no wheel for this machine on any Python 3, and is cheap to build.

    The next release that has such a wheel, or else the last, tells how much there is to compile.
    """
    wheels = [next((wheel for wheel in release.wheels if is_for_here(wheel.tags)), None) for release in releases]
    nearest = next(filter(None, reversed(wheels)), None)
    kept = []
    for release, wheel in zip(reversed(releases), reversed(wheels), strict=True):
        nearest = wheel or nearest
        is_cheap = release.source and release.source.size <= _MAX_SOURCE_BYTES and not (nearest and _is_heavy(nearest))
        kept.append(release if is_cheap and not wheel else replace(release, source=None))
    return tuple(reversed(kept))


@lru_cache(maxsize=1024)
def is_for_here(tags: frozenset[Tag]) -> bool:
    return any(tag.platform in _PLATFORMS and tag.interpreter.startswith(("py3", "cp3")) for tag in tags)


def _is_heavy(wheel: Wheel) -> bool:
    """A size of 0 is not known."""
    return any(tag.platform != "any" for tag in wheel.tags) and not 0 < wheel.size <= _MAX_COMPILED_BYTES
