"""Reads the harness's lines of results. The script can forge any of them, so each is validated and bounded alone."""

import re
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field, JsonValue, ValidationError

from workers.harness.figures import MAX_FIGURES

# Room for all that the harness writes, most of which is figures.
RESULT_BYTES = 7 * 2**20

# The lines of a run's steps and tests, those of its warnings, that of its end and that of its trace, in characters.
_MAX_PARTS = 320_000
_MAX_WARNED = 100_000
_MAX_END = 128_000
_MAX_TRACE = 360_000
_MAX_LINES = 20_000
_COMPILED = re.compile(r'\n\{"compiled": "([^"\n]{1,500})"\}(?=\n)')

# PostgreSQL stores no NUL in text.
_Text = Annotated[str, AfterValidator(lambda text: text[:5000].replace("\0", "\ufffd"))]
_Line = Annotated[int, Field(ge=-1, lt=2**31)]
_Seconds = Annotated[float, Field(ge=0, le=10**6)]


class ErrorRecord(BaseModel):
    type: _Text | None
    module: _Text | None
    message: _Text
    frames: list[tuple[_Text, _Line | None, _Text | None]] = Field(max_length=100)


_Chain = Annotated[list[ErrorRecord], Field(max_length=10)]


class StepRecord(BaseModel):
    line: _Line
    end_line: _Line
    printed: _Text
    echo: _Text
    seconds: _Seconds
    errors: _Chain


class RanTestRecord(BaseModel):
    name: _Text
    skipped: bool
    errors: _Chain


class EndRecord(BaseModel):
    errors: _Chain = []
    warnings: list[_Text] = Field(default=[], max_length=20)
    misplaced: list[JsonValue] = Field(default=[], max_length=20)
    approximated: list[_Text] = Field(default=[], max_length=20)


class _Record(BaseModel):
    step: StepRecord | None = None
    test: RanTestRecord | None = None
    warned: ErrorRecord | None = None
    figure: str | None = None
    drawing: _Seconds | None = None
    trace: dict[str, JsonValue] | None = None
    end: EndRecord | None = None


@dataclass
class Records:
    """`figures` are in base 64, and `drawing` is the time that taking them added to the run."""

    steps: list[StepRecord] = field(default_factory=list)
    tests: list[RanTestRecord] = field(default_factory=list)
    warned: list[ErrorRecord] = field(default_factory=list)
    figures: list[str] = field(default_factory=list)
    drawing: float = 0.0
    trace: dict[str, JsonValue] = field(default_factory=dict)
    end: EndRecord = field(default_factory=EndRecord)


def compiled_in(stream: str) -> list[str]:
    """The modules that a run says had no bytecode."""
    return _COMPILED.findall(stream)[:_MAX_LINES]


def read_records(stream: str) -> Records:
    records = Records()
    parts = warned = 0
    lines = [line for line in stream.split("\n") if line.startswith("{")]
    for line in lines[:_MAX_LINES]:
        try:
            record = _Record.model_validate_json(line)
        except ValidationError:
            continue
        if record.step and parts + len(line) <= _MAX_PARTS:
            parts += len(line)
            records.steps.append(record.step)
        elif record.test and parts + len(line) <= _MAX_PARTS:
            parts += len(line)
            records.tests.append(record.test)
        elif record.warned and warned + len(line) <= _MAX_WARNED:
            warned += len(line)
            records.warned.append(record.warned)
        elif record.figure and len(records.figures) < MAX_FIGURES:
            records.figures.append(record.figure)
        elif record.drawing:
            records.drawing = record.drawing
        elif record.trace and len(line) <= _MAX_TRACE:
            records.trace = record.trace
        elif record.end and len(line) <= _MAX_END:
            records.end = record.end
    return records
