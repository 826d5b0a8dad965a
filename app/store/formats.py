"""The format of each stored type, and how an older document is brought up to it.

A new field with a default needs nothing here. For any other change, add a converter to the end of the type's list.
Converters work on plain JSON, as the types that wrote it are gone.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from pydantic import TypeAdapter

from app.domain.errors import ServiceFault

Converter = Callable[[Any], Any]


@dataclass(frozen=True)
class Format:
    """The first of `converters` turns format 1 into format 2, and so on."""

    converters: Sequence[Converter] = ()

    @property
    def number(self) -> int:
        return len(self.converters) + 1

    def upgraded(self, number: int, value: Any) -> Any:
        if not 1 <= number <= self.number:
            raise ServiceFault(
                f"The database holds format {number}, and this version reads format {self.number}. "
                "Run the same version of reprobot everywhere."
            )
        for convert in self.converters[number - 1 :]:
            value = convert(value)
        return value


@cache
def adapter_of(value_type: Any) -> TypeAdapter[Any]:
    """Made at first use, as building them all would slow every start."""
    return TypeAdapter(value_type)


def _renaming(old: str, new: str) -> Converter:
    return lambda value: {new if name == old else name: item for name, item in value.items()}


def _run_with_its_observation(run: Mapping[str, Any]) -> dict[str, Any]:
    """Format 1 kept only the judgement, and the one failure that it rested on."""
    endings = {
        "passed": "finished",
        "same_failure": "failed",
        "other_failure": "failed",
        "timeout": "timed_out",
        "limit_exceeded": "limit_exceeded",
        "unbuildable": "unbuildable",
    }
    return {**run, "ending": endings[run["outcome"]], "failures": [run["failure"]] if run["failure"] else []}


FIRST = Format()
MEMORY = Format((_renaming("misheard", "command_not_understood"),))
RECOGNITION = Format((_renaming("standings", "fix_votes"),))
RUN = Format((_run_with_its_observation,))
