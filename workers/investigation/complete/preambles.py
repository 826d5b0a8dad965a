"""What a library's users take for granted, from `data/preambles.toml`. Pure."""

import re
import tomllib
from collections.abc import Sequence
from functools import cache

from pydantic import BaseModel, TypeAdapter

from app.source.uses import Use
from workers.investigation.complete.data_files import data_file


class Value(BaseModel, extra="forbid"):
    names: str
    called: bool = False
    attributes: str | None = None
    imports: str
    code: str

    def fits(self, use: Use) -> bool:
        has_one = not self.attributes or any(re.fullmatch(self.attributes, each) for each in use.attributes)
        return bool(re.fullmatch(self.names, use.name)) and use.called == self.called and has_one


class Preamble(BaseModel, extra="forbid"):
    imports_all: bool = False
    values: list[Value] = []
    opening: str = ""
    unless: str = "(?!)"


@cache
def preambles() -> dict[str, Preamble]:
    return TypeAdapter(dict[str, Preamble]).validate_python(tomllib.loads(data_file("preambles.toml")))


def preamble_of(package: str) -> Preamble:
    return preambles().get(package) or Preamble()


def customary_value(use: Use, packages: Sequence[str]) -> Value | None:
    return next((value for package in packages for value in preamble_of(package).values if value.fits(use)), None)
