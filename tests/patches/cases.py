"""Scripts with a mistake, each written as the diff that mends it. One without a change must get no patch.

A file starts with the lines that all its cases share. `UPDATE_PATCHES=1` writes the patches that are found now.
"""

import difflib
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).with_name("mistakes")


@dataclass(frozen=True)
class Mistake:
    path: Path
    name: str
    opening: str
    text: str

    @property
    def script(self):
        return self._side(without="+")

    @property
    def patched(self):
        return self._side(without="-")

    def _side(self, without):
        kept = (line for line in self.text.split("\n") if not line.startswith(f"{without} "))
        return self.opening + "\n".join(line[2:] if line[:2] in ("+ ", "- ") else line for line in kept) + "\n"

    def as_diff(self, patched):
        """Imports that a patch adds go below the shared lines."""
        old, new = (each.removeprefix(self.opening).splitlines() for each in (self.script, self.in_order(patched)))
        return "\n".join(line.removeprefix("  ") for line in difflib.ndiff(old, new) if line[0] != "?")

    def in_order(self, patched):
        shared = self.opening.splitlines()
        return self.opening + "".join(f"{line}\n" for line in patched.splitlines() if line not in shared)

    def update(self, patched):
        old, new = (f"## {self.name}\n{text}" for text in (self.text, self.as_diff(patched)))
        self.path.write_text(self.path.read_text().replace(old, new))


def mistakes():
    for path in sorted(FOLDER.glob("*.txt")):
        opening, *cases = path.read_text().split("\n## ")
        for case in cases:
            name, _, text = case.strip().partition("\n")
            yield Mistake(path, name, opening, text)
