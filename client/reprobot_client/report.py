"""A report of a failure, as Markdown and as the server takes it."""

from __future__ import annotations

import base64
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Mapping, Sequence

_SECRET = re.compile(r"""(?i)(?:token|passw(?:or)?d|secret|api[_-]?key)\w*["']?\s*[=:]\s*["'][^"'\s]{8,}["']""")


@dataclass(frozen=True)
class Report:
    """`sources` are by their names in the report, the script first. `paths` say where each is on this machine.

    `values` describe the expressions of the failing statement. `attachments` are data files, by name and path.
    `remarks` say how the program ended, if with no traceback, and what was left out.
    """

    command: str
    sources: dict[str, str]
    traceback: str
    python: str
    versions: dict[str, str]
    machine: list[str]
    values: dict[str, str] = field(default_factory=dict)
    paths: dict[str, str] = field(default_factory=dict)
    attachments: dict[str, str] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)

    @property
    def files_with_secrets(self) -> list[str]:
        return [name for name, source in self.sources.items() if _SECRET.search(source)]

    def as_markdown(self) -> str:
        blocks = [f"`{name}`:\n\n{_fenced(source, 'python')}" for name, source in self.sources.items()]
        blocks += [f"I ran:\n\n{_fenced(f'$ {self.command}', 'console')}"] if self.command else []
        blocks += [f"It fails with:\n\n{_fenced(self.traceback, 'text')}"] if self.traceback else []
        versions = [f"Python {self.python}", *self._pins]
        return "\n\n".join([*blocks, *self._facts, "Versions:", _fenced("\n".join(versions), "text")]) + "\n"

    def as_submission(self) -> dict[str, Any]:
        """Raises `OSError` for an attachment that cannot be read."""
        files = [{"name": name, "text": source} for name, source in self.sources.items()]
        for name, path in self.attachments.items():
            files.append({"name": name, "base64": base64.b64encode(Path(path).read_bytes()).decode()})
        given = {"text": "\n\n".join(self._facts), "files": files, "command": self.command, "traceback": self.traceback}
        return {**given, "python": self.python or None, "requirements": self._pins}

    @property
    def _pins(self) -> list[str]:
        return [f"{name}=={version}" for name, version in self.versions.items()]

    @property
    def _facts(self) -> list[str]:
        values = "\n".join(f"- `{code}` has {words}" for code, words in self.values.items())
        machine = "\n".join(f"- {line}" for line in self.machine)
        return [*self.remarks, *(["At the failing line:", values] if values else []), "My machine:", machine]


def with_plain_paths(text: str, paths: Mapping[str, str]) -> str:
    """The report's files go by their names in it, and the home folder, which tells the user's name, by `~`."""
    for name, path in sorted(paths.items(), key=lambda each: -len(each[1])):
        text = text.replace(f'"{path}"', f'"{name}"')
    home = os.path.expanduser("~").rstrip(os.sep)
    return text.replace(home + os.sep, "~" + os.sep) if home else text


def attachments_of(given: Sequence[str], base: Path) -> dict[str, str]:
    """Each is named as the program would open it from `base`."""
    paths = [Path(os.path.abspath(each)) for each in given]
    return {(path.relative_to(base).as_posix() if base in path.parents else path.name): str(path) for path in paths}


def _fenced(text: str, label: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{label}\n{text.rstrip()}\n{fence}"
