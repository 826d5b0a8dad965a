"""Reads what a built wheel declares, and writes that as a wheel without code for uv to resolve with."""

import email
import io
import lzma
import re
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from app.domain.errors import RefusedInput
from app.domain.requirement import parse_requirement

_MAX_BYTES = 2**20
_CHANGES = re.compile(r"(?i)change|release|what.?s.?new|history|news")
_ADDRESS = re.compile(r"https://[\w./#?=&%~+-]{1,200}", re.ASCII)
_UNREADABLE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, OSError, EOFError, RuntimeError, ValueError)


class BuildFailed(Exception):
    """The message gives the cause, and names no path of the host."""


@dataclass(frozen=True)
class Metadata:
    name: str
    version: str
    requires: tuple[str, ...] = ()
    extras: tuple[str, ...] = ()
    requires_python: str = ""

    @property
    def stem(self) -> str:
        return f"{self.name.replace('-', '_')}-{self.version}"

    @property
    def filename(self) -> str:
        """The tags promise nothing: each Python has its own builds."""
        return f"{self.stem}-py3-none-any.whl"


def read_metadata(wheel: bytes, max_unpacked_bytes: int) -> Metadata:
    """The wheel is untrusted, so each field is parsed and written afresh."""
    try:
        with zipfile.ZipFile(io.BytesIO(wheel)) as archive:
            if sum(member.file_size for member in archive.infolist()) > max_unpacked_bytes:
                raise BuildFailed("Its wheel is too large.")
            [path] = (
                name
                for name in archive.namelist()
                if name.partition("/")[0].endswith(".dist-info") and name.partition("/")[2] == "METADATA"
            )
            fields = email.message_from_string(archive.open(path).read(_MAX_BYTES).decode(errors="replace"))
        requirements = map(Requirement, fields.get_all("Requires-Dist", []))
        return Metadata(
            canonicalize_name(fields.get("Name", ""), validate=True),
            str(Version(fields.get("Version", ""))),
            # An address is refused, unless only an extra needs it.
            tuple(_plain(each) for each in requirements if not (each.url and "extra" in str(each.marker))),
            tuple(canonicalize_name(extra, validate=True) for extra in fields.get_all("Provides-Extra", []) if extra),
            str(SpecifierSet(fields.get("Requires-Python", ""))),
        )
    except RefusedInput as error:
        raise BuildFailed("It depends on something that is not a release on the index.") from error
    except _UNREADABLE as error:
        raise BuildFailed("What it built is not a wheel with valid metadata.") from error


def change_links(metadata: str) -> tuple[str, ...]:
    """The addresses that a package gives for its changes."""
    named = (str(each).partition(",") for each in email.message_from_string(metadata).get_all("Project-URL", []))
    links = (url.strip() for label, _, url in named if _CHANGES.search(label))
    return tuple(dict.fromkeys(filter(_ADDRESS.fullmatch, links)))[:2]


def _plain(requirement: Requirement) -> str:
    plain = parse_requirement(str(requirement).partition(";")[0])
    return f"{plain}; {requirement.marker}" if requirement.marker else str(plain)


def write_outline(metadata: Metadata, folder: Path) -> None:
    fields = ["Metadata-Version: 2.1", f"Name: {metadata.name}", f"Version: {metadata.version}"]
    fields += [f"Requires-Python: {metadata.requires_python}"] if metadata.requires_python else []
    fields += [f"Provides-Extra: {extra}" for extra in metadata.extras]
    fields += [f"Requires-Dist: {requirement}" for requirement in metadata.requires]
    with zipfile.ZipFile(folder / metadata.filename, "w") as wheel:
        wheel.writestr(f"{metadata.stem}.dist-info/METADATA", "".join(f"{field}\n" for field in fields))
