"""The `%repro` magic: a report of the last error of an IPython session."""

from __future__ import annotations

import argparse
import linecache
import os
import platform
import re
import shlex
import sys
import traceback
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from types import TracebackType
from typing import Any, Iterator, Sequence

from reprobot_client import witness
from reprobot_client.cells import needed_by_last
from reprobot_client.machine import describe_machine, versions_of
from reprobot_client.report import Report, attachments_of, with_plain_paths
from reprobot_client.sending import Dialogue, Patch, add_options, send
from reprobot_client.sources import imports_in, parse, read_source, values_at

_SCRIPT = "notebook.py"
_HEADER = re.compile(r"(?m)^# In \[\d+\]\n")
_RUNS_ITS_CODE = re.compile(r"(?m)\A\s*%%(?:time|capture|prun)\b.*|^([ \t]*)%(?:time|prun) +")
_WRITES_A_FILE = re.compile(r"\s*%%(?:write)?file +(\S+) *\n(.*)", re.DOTALL)
_MAGIC = re.compile(r"(?m)^([ \t]*)(?:[\w, ]+= *)?get_ipython\(\)\.(?:run_\w+_magic|system|getoutput)\(.*")
_FRAME = re.compile(r'File "(.+)", line (\d+)')


@dataclass(frozen=True)
class _Cell:
    """`code` is plain Python, with the lines of `ran`, which is what IPython made of the cell."""

    count: int
    ran: str
    code: str


class Notebook:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._failed_at: dict[int, int] = {}

    def register(self) -> None:
        self._shell.register_magic_function(self.repro, "line", "repro")
        self._shell.events.register("post_run_cell", self._note_failure)

    def repro(self, line: str) -> None:
        """Report the last error, with the cells that it depends on. See `%repro --help`."""
        parser = argparse.ArgumentParser(prog="%repro", description="Report the last error to reprobot.")
        add_options(parser)
        try:
            options = parser.parse_args(shlex.split(line.replace(os.sep, "/")))
        except SystemExit:
            return
        dialogue, error = Dialogue(sys.stdout, _read_answer), getattr(sys, "last_value", None)
        cells = list(self._cells())
        if error is None or (failing := self._position_of(error, cells)) < 0:
            dialogue.say("No cell has failed yet.")
            return
        ran = [*map(self._as_far_as_it_got, cells[:failing]), cells[failing]]
        kept = [ran[position] for position in needed_by_last([cell.code for cell in ran])]
        report = _report_of(error, kept, options)
        if options.markdown:
            dialogue.warn_of_secrets(report)
            dialogue.say(report.as_markdown())
        elif (patch := send(report, options, dialogue, "%repro")) and patch.name == _SCRIPT:
            self._offer(patch, report, dialogue)

    def _offer(self, patch: Patch, report: Report, dialogue: Dialogue) -> None:
        """The cells from the first patched one on have to run again."""
        old, new = (_HEADER.split(each)[1:] for each in (report.sources[_SCRIPT], patch.source))
        first = next((position for position, pair in enumerate(zip(old, new)) if pair[0] != pair[1]), 0)
        self._shell.set_next_input("".join(new[first:]).strip())
        dialogue.say("The next cell has your code with the verified patch. Run it if you agree.")

    def _note_failure(self, result: Any) -> None:
        if result and not result.success and result.execution_count:
            entry = _first_own(result.error_in_exec.__traceback__) if result.error_in_exec else None
            self._failed_at[result.execution_count] = entry.tb_lineno if entry else 0

    def _cells(self) -> Iterator[_Cell]:
        history = self._shell.history_manager
        for count, raw in enumerate(history.input_hist_raw):
            if written := _WRITES_A_FILE.fullmatch(raw):
                code = f"with open({written[1]!r}, 'w') as file: file.write({written[2]!r})"
                yield _Cell(count, raw, "" if written[1].endswith(".py") else code)
            elif raw.strip():
                code = self._shell.transform_cell(_RUNS_ITS_CODE.sub(lambda found: found[1] or "", raw))
                plain = _MAGIC.sub(lambda found: f"{found[1]}pass" if found[1] else "", code)
                yield _Cell(count, history.input_hist_parsed[count], plain.rstrip())

    def _position_of(self, error: BaseException, cells: Sequence[_Cell]) -> int:
        """Of the cell that raised it, or -1. A cell that did not compile has no frame."""
        entry = _first_own(error.__traceback__)
        ran = _text_of(entry.tb_frame.f_code.co_filename) if entry else None
        failed = {*self._failed_at, *getattr(self._shell.history_manager, "exceptions", ())}
        fitting = [at for at, cell in enumerate(cells) if cell.ran.strip() == ran or not (ran or parse(cell.code))]
        # The same text may have run again since, and passed.
        return max([at for at in fitting if cells[at].count in failed] or fitting, default=-1)

    def _as_far_as_it_got(self, cell: _Cell) -> _Cell:
        """Without the statement that failed in it, and those after. IPython 9 knows of cells before `%load_ext`."""
        line = self._failed_at.get(cell.count)
        stored = getattr(self._shell.history_manager, "exceptions", {}).get(cell.count)
        if line is None and stored:
            text = re.sub(r"\x1b\[[\d;]*m", "", "\n".join(stored.get("traceback", ())))
            line = int(marked[1]) if (marked := re.search(r"In ?\[\d+\], line (\d+)", text)) else 0
        tree = parse(cell.code)
        if tree and line is None:
            return cell
        ends = [each.end_lineno or 0 for each in getattr(tree, "body", ())]
        kept = max((end for end in ends if end < (line or 0)), default=0)
        return replace(cell, code="\n".join(cell.code.split("\n")[:kept]))


def _report_of(error: BaseException, cells: Sequence[_Cell], options: argparse.Namespace) -> Report:
    script, starts = "", {}
    for cell in cells:
        script += f"# In [{cell.count}]\n"
        starts[cell.ran.strip()] = script.count("\n")
        script += f"{cell.code}\n\n"

    def in_script(frame: re.Match[str]) -> str:
        start = starts.get(_text_of(frame[1]))
        return frame[0] if start is None else f'File "{_SCRIPT}", line {start + int(frame[2])}'

    seen, loaded = witness.seen_in(error, options.values), witness.loaded_modules()
    paths = _local_modules(script, loaded, seen["files"])
    sources = {_SCRIPT: script, **{name: read_source(Path(path)) for name, path in paths.items()}}
    printed = "".join(traceback.format_exception(type(error), error, _first_own(error.__traceback__)))
    file, line = seen.get("place", ("", 0))
    return Report(
        command=f"python {_SCRIPT}",
        sources=sources,
        traceback=with_plain_paths(_FRAME.sub(in_script, printed), paths),
        python=platform.python_version(),
        versions=versions_of([name for each in sources.values() for name in imports_in(each)], loaded, sys.path),
        machine=describe_machine(),
        values=values_at("".join(linecache.getlines(file)), line, seen.get("values", {})),
        attachments=attachments_of(options.attach, Path.cwd()),
    )


def _local_modules(script: str, loaded: dict[str, str], raised_in: Sequence[str]) -> dict[str, str]:
    """Those that the script imports, directly or not, by their names in the report."""
    known = {**{Path(path).stem: path for path in raised_in}, **loaded}
    wanted = list(imports_in(script))
    paths: dict[str, str] = {}
    for module in wanted:
        path = known.get(module, "")
        if path.endswith(".py") and witness.is_own(path) and os.path.isfile(path) and path not in paths.values():
            is_package = os.path.basename(path) == "__init__.py"
            paths[module.replace(".", "/") + ("/__init__.py" if is_package else ".py")] = path
            wanted += imports_in(read_source(Path(path)), module if is_package else module.rpartition(".")[0])
    return paths


def _first_own(entry: TracebackType | None) -> TracebackType | None:
    while entry and not witness.is_own(entry.tb_frame.f_code.co_filename):
        entry = entry.tb_next
    return entry


def _text_of(filename: str) -> str:
    return "".join(linecache.getlines(filename)).strip()


def _read_answer(question: str) -> str | None:
    # A kernel that runs with no front end raises a kind of NotImplementedError.
    with suppress(EOFError, NotImplementedError):
        return input(question)
    return None
