"""A resolved environment."""

import hashlib
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

OWN_BUILD = "0"
"""As the version of a commit's pin: lean on no release, and build it through its own hooks."""


class Pin(NamedTuple):
    """One package of an environment: a release, or with a `commit` a build of that source, after any `patch`.

    The `version` of a commit's pin names the release that it is packed like.
    """

    name: str
    version: str
    commit: str | None = None
    patch: str | None = None

    @property
    def shown_version(self) -> str:
        """A commit must not pass for a release."""
        return f"0+g{self.commit[:10]}{'.patched' * bool(self.patch)}" if self.commit else self.version

    def __str__(self) -> str:
        """As a line of a requirements file."""
        source = f"  # commit {self.commit}" if self.commit else ""
        source += f", packed like {self.version}" if self.commit and self.version != OWN_BUILD else ""
        patched = f", with patch {hashlib.sha256(self.patch.encode()).hexdigest()}" if self.patch else ""
        return f"{self.name}=={self.shown_version}{source}{patched}"


@dataclass(frozen=True)
class Lock:
    """A Python minor version and the exact pin of every package, sorted by name. It names no index.

    `cutoff` is the moment as of which the unpinned packages were resolved. `forced` pins conflict with
    what the packages declare, as a reporter's own can. `built` names the releases that have no wheel.
    """

    python: str
    pins: tuple[Pin, ...] = ()
    cutoff: datetime | None = None
    forced: bool = False
    built: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        # A plain pair of a name and a version is a release.
        object.__setattr__(self, "pins", tuple(Pin(*pin) for pin in self.pins))

    @property
    def packages(self) -> dict[str, str]:
        return {pin.name: pin.version for pin in self.pins}

    @property
    def shown_packages(self) -> dict[str, str]:
        return {pin.name: pin.shown_version for pin in self.pins}

    @property
    def has_commit(self) -> bool:
        return any(pin.commit for pin in self.pins)

    @property
    def text(self) -> str:
        return "".join(f"{pin}\n" for pin in self.pins)

    @property
    def digest(self) -> str:
        """The same for any two locks that install the same things."""
        return hashlib.sha256(f"{self.python}\n{self.text}".encode()).hexdigest()[:24]
