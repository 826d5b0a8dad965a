"""All that an investigation asks of the outside world, so that its logic can be tested on tables of outcomes."""

from collections.abc import Sequence
from typing import Protocol

from app.domain.environment import Lock
from app.domain.program import Program
from app.domain.run import Device, Observation
from workers.environments.installs import Install, Replay
from workers.environments.releases import Release
from workers.environments.request import EnvironmentRequest


class Lab(Protocol):
    """`resolve`, `download_size` and `execute` raise `Unbuildable`; any call may raise `ServiceFault`."""

    @property
    def has_gpu(self) -> bool: ...

    def pythons(self) -> Sequence[str]:
        """The minor versions at hand, oldest first."""

    def releases(self, package: str) -> Sequence[Release]:
        """In version order; none for an unknown package."""

    def nightlies(self, package: str) -> Sequence[Release]:
        """The builds on the operator's nightly indexes, in version order."""

    def change_links(self, package: str, version: str, python: str) -> tuple[str, ...]:
        """Where a release that has been run says that its changes are listed."""

    def resolve(self, request: EnvironmentRequest) -> Lock: ...

    def replay(self, install: Install) -> Replay:
        """How an installation resolves on the reporter's machine."""

    def find_in_source(
        self, package: str, version: str, python: str, files: str, signs: Sequence[str]
    ) -> tuple[str, ...] | None:
        """Those of the `signs` that occur in the `files` of the release's wheel, or None if that cannot be read.

        Both are regular expressions. The wheel is not downloaded.
        """

    def download_size(self, lock: Lock) -> int:
        """The bytes that building the environment would have to fetch."""

    def execute(
        self, program: Program, lock: Lock, seconds: float, device: Device = Device.CPU, *, forked: bool = False
    ) -> Observation:
        """CUDA is simulated where no build of the lock's torch runs on the lab's cards.

        If `forked`, the run may be forked from a process that has done the program's leading imports.
        """
