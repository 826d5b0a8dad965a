"""Asks an environment about a name, through the harness."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Literal

from pydantic import BaseModel, ValidationError

from app.domain.environment import Lock
from app.domain.failure import Failure
from app.domain.program import Program
from app.domain.run import Purpose
from workers.harness.names import MARK
from workers.investigation.reproduce.probes import is_dotted_name
from workers.investigation.running.runner import Runner
from workers.investigation.running.trials import Experiment


class Place(BaseModel):
    module: str
    summary: str


class Home(BaseModel):
    """`module` is empty for a whole package. It `fits` when it has each attribute that the script takes of it."""

    module: str
    name: str
    kind: Literal["module", "callable", "value"]
    fits: bool


class Answer(BaseModel):
    summary: str = ""
    home: str | None = None
    warning: str | None = None
    places: list[Place] = []
    nearest: list[str] = []
    starred: list[str] | None = None
    homes: dict[str, list[Home]] = {}
    lacking: str | None = None
    raised: list[tuple[int, str, str]] = []


def describe(runner: Runner, lock: Lock, path: str) -> Answer:
    return _ask(runner, lock, f"names.describe({path!r})")


def locate(runner: Runner, lock: Lock, name: str, modules: Sequence[str]) -> list[Place]:
    places = _ask(runner, lock, f"names.locate({name!r}, {list(modules)!r})").places
    return [place for place in places if is_dotted_name(place.module)]


def nearest(runner: Runner, lock: Lock, path: str) -> str | None:
    return next(filter(is_dotted_name, _ask(runner, lock, f"names.nearest({path!r})").nearest), None)


def find_homes(
    runner: Runner,
    lock: Lock,
    packages: Sequence[str],
    stars: Sequence[str],
    uses: Mapping[str, Sequence[str]],
    deep: Sequence[str],
) -> Answer:
    found = _ask(runner, lock, f"homes.find({list(packages)!r}, {list(stars)!r}, {dict(uses)!r}, {list(deep)!r})")
    for homes in found.homes.values():
        homes[:] = (home for home in homes if is_dotted_name(f"{home.module}.{home.name}".removeprefix(".")))
    return found


def try_variants(runner: Runner, lock: Lock, programs: Sequence[Program], numbers: Sequence[str]) -> dict[int, Failure]:
    """The distinct errors with those numbers, by the first program to raise each. The programs differ in few lines."""
    script = programs[0].script
    first, texts = script.split("\n"), (each.script.split("\n") for each in programs)
    variants = [{at: line for at, line in enumerate(lines) if [line] != first[at : at + 1]} for lines in texts]
    # The imports make the lab compile the libraries beforehand.
    imports = "".join(f"{line}\n" for line in first if line.startswith(("import torch", "from torch")))
    raised = _ask(runner, lock, f"variants.try_all({script!r}, {variants!r}, {list(numbers)!r})", imports).raised
    return {index: Failure(kind, message) for index, kind, message in raised if 0 <= index < len(programs)}


def _ask(runner: Runner, lock: Lock, call: str, imports: str = "") -> Answer:
    script = f"{imports}from reprobot_harness import {call.partition('.')[0]}\n\n{call}\n"
    run = runner.run(Experiment(Program(script)), lock, Purpose.INSPECT)
    with suppress(ValidationError):
        return Answer.model_validate_json(run.output.rpartition(MARK)[2].partition("\n")[0])
    return Answer()
