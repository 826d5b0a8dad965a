"""The lab and the catalog, with each answer kept for a replay.

Between two slices a release can be uploaded or a known issue edited. A replay that saw this would
take another path than the one whose findings are already published.
"""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypeVar

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from app.domain.advice import Advice
from app.domain.environment import Lock
from app.domain.failure import Failure
from app.domain.findings import Boundary
from app.domain.program import Program
from app.domain.reading import StatedEnvironment
from app.domain.run import Device, Observation
from app.store.formats import adapter_of
from workers.environments.installs import Install, Replay
from workers.environments.releases import ANY_PYTHON, Release, Wheel
from workers.environments.request import EnvironmentRequest, Unbuildable
from workers.investigation.running.journal import Lookups
from workers.lab.protocol import Lab

Advise = Callable[[Failure, StatedEnvironment], Advice]
Precedents = Callable[[], tuple[Boundary, ...]]
"""Gives the boundaries that were found for the report's duplicates."""
T = TypeVar("T")


@dataclass(frozen=True)
class _Listed:
    """A release without its wheels' addresses, which may hold a password. `wheels` has a size and time by Python."""

    version: str
    uploaded: datetime | None
    yanked: bool
    wheels: dict[str, tuple[int, datetime | None]]


class LookupsInMemory:
    """For an investigation that is never resumed."""

    def __init__(self) -> None:
        self._values: dict[str, str] = {}

    def recall(self, key: str) -> str | None:
        return self._values.get(key)

    def remember(self, key: str, value: str) -> None:
        self._values[key] = value


class JournalledLab:
    def __init__(self, lab: Lab, lookups: Lookups) -> None:
        self._lab = lab
        self._lookups = lookups
        self._releases: dict[str, list[Release]] = {}
        self._resolving: dict[EnvironmentRequest, threading.Lock] = {}
        self._pythons = once(lookups, "pythons", tuple[str, ...], lambda: tuple(lab.pythons()))

    @property
    def has_gpu(self) -> bool:
        return self._lab.has_gpu

    def pythons(self) -> Sequence[str]:
        return self._pythons

    def releases(self, package: str) -> Sequence[Release]:
        if package not in self._releases:
            listed = once(
                self._lookups, f"releases {package}", list[_Listed], lambda: self._list(self._lab.releases(package))
            )
            self._releases[package] = list(map(_release, listed))
        return self._releases[package]

    def nightlies(self, package: str) -> Sequence[Release]:
        listed = once(
            self._lookups, f"nightlies {package}", list[_Listed], lambda: self._list(self._lab.nightlies(package))
        )
        return list(map(_release, listed))

    def change_links(self, package: str, version: str, python: str) -> tuple[str, ...]:
        asked = package, version, python
        return once(self._lookups, f"links {asked}", tuple[str, ...], lambda: self._lab.change_links(*asked))

    def resolve(self, request: EnvironmentRequest) -> Lock:
        def lock_or_cause() -> Lock | str:
            try:
                return self._lab.resolve(request)
            except Unbuildable as error:
                return str(error)

        with self._resolving.setdefault(request, threading.Lock()):
            answer = once(self._lookups, f"resolve {self.has_gpu} {request!a}", Lock | str, lock_or_cause)
        if isinstance(answer, str):
            raise Unbuildable(answer)
        return answer

    def replay(self, install: Install) -> Replay:
        return once(self._lookups, f"replay {install!a}", Replay, lambda: self._lab.replay(install))

    def find_in_source(
        self, package: str, version: str, python: str, files: str, signs: Sequence[str]
    ) -> tuple[str, ...] | None:
        asked = package, version, python, files, tuple(signs)
        return once(
            self._lookups, f"source {asked!a}", tuple[str, ...] | None, lambda: self._lab.find_in_source(*asked)
        )

    def download_size(self, lock: Lock) -> int:
        return self._lab.download_size(lock)

    def execute(
        self, program: Program, lock: Lock, seconds: float, device: Device = Device.CPU, *, forked: bool = False
    ) -> Observation:
        return self._lab.execute(program, lock, seconds, device, forked=forked)

    def _list(self, releases: Sequence[Release]) -> list[_Listed]:
        return [
            _Listed(
                str(release.version),
                release.uploaded,
                release.yanked,
                {python: (w.size, w.uploaded) for python in self._pythons if (w := release.wheel_for(python))},
            )
            for release in releases
        ]


def journalled_advice(advise: Advise, lookups: Lookups) -> Advise:
    return lambda failure, stated: once(lookups, f"advice {failure!a}", Advice, lambda: advise(failure, stated))


def journalled_precedents(precedents: Precedents, lookups: Lookups) -> Precedents:
    return lambda: once(lookups, "precedents", tuple[Boundary, ...], precedents)


def once(lookups: Lookups, question: str, form: Any, ask: Callable[[], T]) -> T:
    """The answer that `ask` gave the first time. `form` is its type."""
    answer: T
    if (kept := lookups.recall(question)) is not None:
        answer = adapter_of(form).validate_json(kept)
    else:
        answer = ask()
        lookups.remember(question, adapter_of(form).dump_json(answer).decode())
    return answer


def _release(listed: _Listed) -> Release:
    wheels = (
        Wheel(python, "", ANY_PYTHON, size, uploaded, SpecifierSet(f"=={python}.*"))
        for python, (size, uploaded) in listed.wheels.items()
    )
    return Release(Version(listed.version), tuple(wheels), listed.uploaded, listed.yanked)
