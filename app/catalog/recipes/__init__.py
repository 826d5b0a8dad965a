"""Recipes for patches, which known issues and hints select by name. `docs/patches.md` explains their terms."""

import tomllib
from collections.abc import Mapping
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, model_validator


class Action(StrEnum):
    """What is done with a recipe's code. In a file, the action is the key that the code stands under."""

    WRITE = "write"
    PASS = "pass"
    PRECEDE = "precede"
    BEFORE = "before"
    AFTER = "after"
    BEGIN = "begin"
    UNDER = "under"
    RENAME = "rename"


class Recipe(BaseModel):
    """`given`, `when` and `at` are about the failure. `let` and `where` are about each place, which is `it`.

    `rival` is a recipe that would mend the same failure with another meaning, and is offered too. One with
    exception types in `for_any` is tried on every failure of those types, whether or not a known issue selects it.
    One that `uncovers` a second mistake may make the script fail earlier than it did. One that `adapts` the script to
    a change in a library mends no plain mistake, so releases are searched all the same.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    given: dict[str, str] = {}
    when: str = "True"
    at: str
    let: dict[str, str] = {}
    where: str = "True"
    action: Action
    code: str
    says: str
    rival: str | None = None
    uncovers: bool = False
    adapts: bool = False
    for_any: tuple[str, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _with_its_action(cls, fields: dict[str, Any]) -> dict[str, Any]:
        [action] = (each for each in Action if each in fields)
        return {"action": action, **{"code" if name == action else name: part for name, part in fields.items()}}


def as_expression(text: str, *, is_text: bool = False) -> str:
    """A field as Python: it may span lines, and a text has expressions in braces."""
    return f"f'''{text}'''" if is_text else f"({text})"


@cache
def load_recipes() -> Mapping[str, Recipe]:
    files = (tomllib.loads(path.read_text(encoding="utf-8")) for path in sorted(Path(__file__).parent.glob("*.toml")))
    return {name: Recipe.model_validate(fields) for file in files for name, fields in file.items()}


def _known(name: str) -> str:
    if name not in load_recipes():
        raise ValueError(f"no recipe is called {name!r}; see `reprobot catalog recipes`")
    return name


RecipeName = Annotated[str, AfterValidator(_known)]
