"""What a build starts from."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Source:
    """A project's tree as a tar or zip archive, which `read` gives only if no build of that `digest` is kept.

    Its build requirements are resolved as of `date`. With no `version`, the wheel may have any.
    `scm_version` is given to tools that would ask git for one.
    """

    name: str
    version: str | None
    digest: str
    date: datetime
    read: Callable[[], bytes]
    scm_version: str | None = None

    def __str__(self) -> str:
        return f"{self.name} {self.version}" if self.version else self.name
