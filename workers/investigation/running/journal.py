"""Where an investigation keeps its progress."""

from collections.abc import Sequence
from typing import Protocol

from app.domain.findings import Findings
from app.domain.run import Run


class SliceOver(Exception):
    """The slice's time is up. Investigating again with the same journal resumes the work."""


class Journal(Protocol):
    """An exception from any of these, such as for a lost lease, stops the investigation."""

    def runs(self) -> Sequence[Run]:
        """The runs of earlier slices and attempts."""

    def record(self, run: Run) -> None:
        """Store a run, in place of any with the same id."""

    def publish(self, findings: Findings) -> None:
        """Show the findings so far."""


class Unkept:
    """A journal for runs that nobody will read."""

    def runs(self) -> Sequence[Run]:
        return ()

    def record(self, run: Run) -> None:
        pass

    def publish(self, findings: Findings) -> None:
        pass


class Lookups(Protocol):
    """Keeps what the index, the resolver and the catalog answered, as a replay has to get the same answers."""

    def recall(self, key: str) -> str | None: ...

    def remember(self, key: str, value: str) -> None: ...
