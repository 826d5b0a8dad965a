"""Environments that differ from a given one in one release."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from packaging.version import Version

from app.domain.environment import Lock, Pin
from app.domain.requirement import Requirement
from app.replies.phrases import PYTHON
from workers.environments.releases import Release, python_settled
from workers.environments.request import EnvironmentRequest, end_of
from workers.investigation.bisect.timeline import (
    available_since,
    find_release,
    nearest_first,
    python_of,
)
from workers.lab.protocol import Lab

_HEAVY_BYTES = 100 * 2**20
_LATER = timedelta(days=365)


def version_in(lock: Lock, subject: str) -> str:
    return lock.python if subject == PYTHON else Version(lock.packages[subject]).public


def differences(first: Lock, second: Lock) -> list[str]:
    """What both locks hold, in different versions."""
    shared = [*(name for name in first.packages if name in second.packages), PYTHON]
    return [subject for subject in shared if version_in(first, subject) != version_in(second, subject)]


def with_pin(lock: Lock, pin: Pin) -> Lock:
    """The lock with that commit or nightly in place of its release, and all else held still."""
    return replace(lock, pins=tuple(pin if each.name == pin.name else each for each in lock.pins))


def pins_from(lock: Lock, names: Sequence[str]) -> list[Requirement]:
    return [Requirement(name, f"=={version_in(lock, name)}") for name in names if name != PYTHON]


@dataclass(frozen=True)
class Variations:
    """Each method gives requests in order of preference, for the first that resolves to be run."""

    lab: Lab
    requirements: tuple[Requirement, ...]
    today: datetime

    def release(self, package: str, version: str) -> Release:
        return find_release(self.lab.releases(package), version) or Release(Version(version))

    def pythons_for(self, release: Release, near: str) -> list[str]:
        return [python for python in nearest_first(self.lab.pythons(), near) if release.wheel_for(python)]

    def size_of(self, lock: Lock, package: str) -> int:
        """That of its wheel, or 0 if it is not known."""
        wheel = self.release(package, lock.packages[package]).wheel_for(lock.python)
        return wheel.size if wheel else 0

    def is_heavy(self, lock: Lock, package: str) -> bool:
        return self.size_of(lock, package) > _HEAVY_BYTES

    def heavy_packages(self, lock: Lock) -> list[str]:
        return [name for name in lock.packages if self.is_heavy(lock, name)]

    def of_its_time(self, package: str, version: str, python: str | None) -> list[EnvironmentRequest]:
        """The release with dependencies as they stood when it came out. Without `python`, on a Python of then."""
        release = self.release(package, version)
        then = python_of(release.uploaded or self.today, self.lab.pythons())
        choices = [*self.pythons_for(release, python or then)[:1], *self.pythons_for(release, then)[:1]] or [then]
        own = {choice: end_of((available_since(release, choice) or self.today).date()) for choice in choices}
        # A cut-off can predate the wheels that the dependencies have for a Python.
        dates = [
            *own.items(),
            *((choice, max(cutoff + _LATER, python_settled(choice))) for choice, cutoff in own.items()),
            (choices[0], self.today),
        ]
        pins = ((package, version),)
        return [EnvironmentRequest(each, self.requirements, min(cutoff, self.today), pins) for each, cutoff in dates]

    def swapped(
        self, lock: Lock, changes: Sequence[Requirement], python: str | None = None
    ) -> list[EnvironmentRequest]:
        """The lock with those changes made today, and as little else changed as resolves."""
        changed = {change.name for change in changes}
        wanted = {requirement.name for requirement in self.requirements}
        kept = tuple((name, version_in(lock, name)) for name in lock.packages if name in wanted - changed)
        requirements = (*self.requirements, *changes)
        return [
            EnvironmentRequest(python or lock.python, requirements, self.today, pins, tuple(lock.packages.items()))
            for pins in ([kept, ()] if changes else [kept])
        ]

    def with_release(self, lock: Lock, subject: str, version: str) -> list[EnvironmentRequest]:
        if subject == PYTHON:
            return self.swapped(lock, (), version)
        return self.swapped(lock, [Requirement(subject, f"=={version}")])

    def with_release_on_any_python(self, lock: Lock, subject: str, version: str) -> list[EnvironmentRequest]:
        """The same, moving to the nearest Python for which the release has a wheel."""
        if subject == PYTHON:
            return self.with_release(lock, subject, version)
        pythons = self.pythons_for(self.release(subject, version), lock.python) or [lock.python]
        return self.swapped(lock, [Requirement(subject, f"=={version}")], pythons[0])
