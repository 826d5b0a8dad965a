"""Rebuilds a DataFrame or an array from the way that it was printed. Pure."""

import ast
import csv
import io
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from app.domain.reading import Printout, Reading
from app.replies import departures
from app.source.edits import with_opening
from app.source.uses import Use
from workers.investigation.complete.draft import Draft

_LEFT_OUT = re.compile(r"[\s.…|:-]*|\[\d+ rows x \d+ columns\]")
_DAY = re.compile(r"\d{4}-\d\d-\d\d(?: \d\d:\d\d(?::\d\d)?)?")
_READS_ROWS = re.compile(r"""\bread_csv\(\s*r?["']([^"'\n]{1,200})["']\s*\)""")
_NO_DATES = re.compile(r"datetimelike values|Only valid with DatetimeIndex")
_MISSING = ("NaN", "nan", "NaT", "<NA>", "None", "")


@dataclass(frozen=True)
class Table:
    """`index` is empty where the rows are only counted."""

    columns: list[str]
    rows: list[list[str]]
    index: list[str]


def with_printouts(draft: Draft, undefined: Sequence[Use], reading: Reading) -> tuple[Draft, list[Use]]:
    """A printout loses types and rows, so what is rebuilt counts as invented. Also returns what is still undefined."""
    as_text = {shape.name for shape in reading.shapes if shape.dtype == "object"}
    # Where dates are wanted and the error says that these are none, they were text.
    script = "" if reading.failure and _NO_DATES.search(reading.failure.message) else draft.program.script
    values = {each: code for each in reading.printouts if (code := _code_for(each.text, script, as_text))}
    named = {each.name: code for each, code in reversed(values.items()) if each.name in {u.name for u in undefined}}
    unnamed = [each for each in values if each.name not in named]
    rest = [use for use in undefined if use.name not in named and not use.called]
    if len(rest) == 1 and unnamed:
        named[rest[0].name] = values[unnamed.pop(0)]
    if named:
        imports = {f"import {code.partition('.')[0]}" for code in named.values()}
        lines = [*sorted(imports), *(f"{name} = {code}" for name, code in named.items())]
        names = [name for name in named if name]
        draft = draft.changed(departures.rebuilt(names), with_opening(draft.program, "\n".join(lines))).inventing(names)
    return _with_rows(draft, unnamed), [use for use in undefined if use.name not in named]


def _with_rows(draft: Draft, printouts: Sequence[Printout]) -> Draft:
    """A script that reads a CSV file which the report lacks gets the rows that the post prints."""
    program = draft.program
    paths = set(_READS_ROWS.findall(program.script)) - {name for name, _ in program.files}
    table = next(filter(None, (table_of(each.text) for each in printouts)), None)
    if len(paths) != 1 or not table or "to_csv" in program.script:
        return draft
    rows = io.StringIO()
    csv.writer(rows, lineterminator="\n").writerows([table.columns, *table.rows])
    script = _READS_ROWS.sub(lambda _: f"read_csv(io.StringIO({rows.getvalue()!r}))", program.script)
    changed = with_opening(replace(program, script=script), "import io")
    return replace(draft.changed(departures.rebuilt(paths), changed), files_made=(*draft.files_made, *paths))


def _code_for(text: str, script: str, as_text: set[str]) -> str | None:
    if array := re.fullmatch(r"(array|tensor)?\(?(\[.*\])(?:,\s*dtype=([\w.]+))?(?:,.*)?\)?", text.strip(), re.S):
        spaced = re.sub(r"(?<=[\d.\]])\s+(?=[-+\d.\[])", ", ", " ".join(array[2].split()))
        with suppress(ValueError, SyntaxError, RecursionError, MemoryError, TypeError):
            values = ast.literal_eval(spaced)
            dtype = array[3] and (array[3] if array[1] == "tensor" else repr(array[3]))
            maker = "torch.tensor" if array[1] == "tensor" else "numpy.array"
            return None if "..." in spaced else f"{maker}({values!r}{f', dtype={dtype}' if dtype else ''})"
        return None
    if not (table := table_of(text)) or "polars" in script:
        return None
    cells = {name: [row[at] for row in table.rows] for at, name in enumerate(table.columns)}
    columns = (f"{name!r}: {repr(each) if name in as_text else _column(each, script)}" for name, each in cells.items())
    index = f", index={_column(table.index, '.dt.')}" if table.index else ""
    return f"pandas.DataFrame({{{', '.join(columns)}}}{index})"


def _column(cells: Sequence[str], script: str) -> str:
    """A day prints the same as its text, so it counts as a day only for a script that treats something as one."""
    present = [cell for cell in cells if cell not in _MISSING]
    if present and all(map(_DAY.fullmatch, present)) and re.search(r"\.dt\b|resample|Grouper", script):
        return f"pandas.to_datetime({[cell if cell in present else None for cell in cells]!r})"
    for kind, pattern in ((int, r"-?(?:0|[1-9]\d{0,17})"), (float, r"-?\d+(?:\.\d+)?(?:e[-+]\d\d)?")):
        if present and all(re.fullmatch(pattern, cell) for cell in present):
            return repr([kind(cell) if cell in present else None for cell in cells])
    truths = {"True": True, "False": False} if set(present) <= {"True", "False"} else {}
    return repr([truths.get(cell, cell) if cell in present else None for cell in cells])


def table_of(text: str) -> Table | None:
    """As pandas prints a frame, or as Markdown draws a table. None where columns are left out or cannot be told."""
    lines = [line.rstrip() for line in text.split("\n") if not _LEFT_OUT.fullmatch(line)]
    if len(lines) < 2:
        return None
    if "|" in lines[0]:
        header, *rows = ([cell.strip() for cell in line.strip().strip("|").split("|")] for line in lines)
        header = header[1:] if not header[0] else header
    else:
        header, rows = _cells(lines)
    extra = len(rows[0]) - len(header)
    if extra not in (0, 1) or any(len(row) != len(rows[0]) for row in rows) or "..." in header:
        return None
    index = [row[0] for row in rows] if extra else []
    is_counted = index == [str(number) for number in range(len(rows))]
    return Table(header, [row[extra:] for row in rows], [] if is_counted else index)


def _cells(lines: Sequence[str]) -> tuple[list[str], list[list[str]]]:
    """A cell may hold a space, so wider gaps part the columns where single ones give rows of unlike length."""
    for gap in (r"\t", r" {2,}", r"\s+"):
        header, *rows = (re.split(gap, line.strip()) for line in lines)
        if len({len(row) for row in rows}) == 1 and len(rows[0]) > 1 and len(rows[0]) - len(header) in (0, 1):
            break
    return header, rows
