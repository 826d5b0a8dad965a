"""What is run."""

import base64
import hashlib
from dataclasses import dataclass, field
from enum import StrEnum

SCRIPT_NAME = "script.py"


class Start(StrEnum):
    """How a program is started. A session runs one statement at a time, as a prompt would, and goes on after errors.

    A traced script runs as a script does, and tells where the values at its failure came from.
    """

    SCRIPT = "script"
    SESSION = "session"
    TESTS = "tests"
    TRACED = "traced"


@dataclass(frozen=True)
class Data:
    """The bytes of an attached file, known by their digest. A stored run leaves out `encoded`, as its case has it."""

    digest: str
    size: int
    encoded: str = field(default="", compare=False, repr=False)

    @classmethod
    def of(cls, content: bytes) -> "Data":
        return cls(hashlib.sha256(content).hexdigest(), len(content), base64.b64encode(content).decode())

    @property
    def content(self) -> bytes:
        return base64.b64decode(self.encoded)


Files = tuple[tuple[str, str | Data], ...]
"""Each file's path in the run's folder, with forward slashes, and its text or bytes."""


@dataclass(frozen=True)
class Program:
    """`script` is saved as `name`, beside the further `files`.

    For tests, `command` is `pytest` or `unittest` and then its arguments. For a script, it is empty or
    the distribution whose command the script runs.
    `origins` has, for each line of `script`, its number in the post's code, or 0 for a line that was added.
    It is empty when the lines are the post's own.
    """

    script: str
    start: Start = Start.SCRIPT
    name: str = SCRIPT_NAME
    command: tuple[str, ...] = ()
    files: Files = ()
    origins: tuple[int, ...] = ()

    def origin_of(self, line: int) -> int:
        if not self.origins:
            return line
        return self.origins[line - 1] if 0 < line <= len(self.origins) else 0
