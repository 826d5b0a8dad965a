"""A report's runs, laid out as tables of versions."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from packaging.version import InvalidVersion, Version

from app.domain.run import Outcome, Purpose, Run
from app.domain.symptom import SymptomKind
from app.replies.answer import Answer

_PURPOSES = (Purpose.REPRODUCE, Purpose.MATRIX, Purpose.BISECT, Purpose.CONFIRM)
_ABSENT = "-"


@dataclass(frozen=True)
class Cell:
    """`versions` has one entry for each subject of its table. `own` marks the run that the verdict rests on."""

    versions: tuple[str, ...]
    run: Run
    own: bool = False


@dataclass(frozen=True)
class Table:
    """A table varies one subject, except for the `requested` one, which has the axes that the caller asked for."""

    subjects: tuple[str, ...]
    cells: tuple[Cell, ...]
    requested: bool = False


def tables_of(answer: Answer) -> tuple[Table, ...]:
    """Subjects with a boundary or a change come first, Python after the packages, and the requested table last."""
    own = next((run for run in answer.runs if run.id == answer.findings.run), None)
    by_subject: dict[str, list[Run]] = {}
    # Other scripts of the post, and other ways of running this one, were tried and set aside.
    runs = [run for run in answer.runs if not own or (run.script, run.start) == (own.script, own.start)]
    for run in runs:
        if run.purpose in _PURPOSES and run.subject:
            by_subject.setdefault(run.subject, []).append(run)
    with_boundary = {boundary.package for boundary in answer.findings.boundaries}
    with_boundary |= {change.package for change in answer.findings.changes}
    subjects = sorted(by_subject, key=lambda subject: (subject not in with_boundary, subject == "python"))
    tables = [_table((subject,), by_subject[subject], own) for subject in subjects]
    if requested := [run for run in answer.runs if run.purpose is Purpose.REQUESTED]:
        tables.append(_table(answer.requested_axes or ("python",), requested, None, requested=True))
    return tuple(table for table in tables if table.cells)


def thinned(table: Table, rows: int | None, kind: SymptomKind | None = None) -> Table:
    """A longer table keeps the newest release, the reporter's, and the ends of each stretch that ends alike.

    Other failures mostly come from releases too old for the script, and stay only beside one that passes.
    """
    if rows is None or len(table.cells) <= rows:
        return table
    cells = [cell for cell in table.cells if cell.run.outcome is not Outcome.UNBUILDABLE]
    runs = [None, *(cell.run for cell in cells), None]
    telling = {Outcome.PASSED, Outcome.SAME_FAILURE, *([Outcome.TIMEOUT] if kind is SymptomKind.HANG else [])}

    def output(run: Run) -> str | None:
        return run.shown if kind is SymptomKind.WRONG_RESULT and not run.failure else None

    def tells(this: Run, before: Run | None, after: Run | None) -> bool:
        if this.outcome in telling or output(this) is not None:
            return not all(
                run and (run.outcome, output(run)) == (this.outcome, output(this)) for run in (before, after)
            )
        return after is None or any(run and run.outcome is Outcome.PASSED for run in (before, after))

    kept = (cell for index, cell in enumerate(cells) if cell.own or tells(cell.run, runs[index], runs[index + 2]))
    return replace(table, cells=tuple(kept) or table.cells[-rows:])


def release_in(run: Run, subject: str) -> str | None:
    return run.lock.python if subject == "python" else run.lock.packages.get(subject)


def _table(subjects: tuple[str, ...], runs: Iterable[Run], own: Run | None, *, requested: bool = False) -> Table:
    cells: dict[tuple[tuple[Version, str], ...], Cell] = {}
    # The reporter's own run goes in last: another run of that release has other dependencies, and may end otherwise.
    for run in [*runs, *([own] if own else [])]:
        versions = tuple(release_in(run, subject) or _ABSENT for subject in subjects)
        if requested or not (_ABSENT in versions or run.lock.has_commit):
            cells[tuple(map(_order, versions))] = Cell(versions, run, own=run is own)
    return Table(subjects, tuple(cells[key] for key in sorted(cells)), requested)


def _order(version: str) -> tuple[Version, str]:
    """A build such as `2.1.0+cpu` is the release `2.1.0`."""
    try:
        return Version(Version(version).public), ""
    except InvalidVersion:
        return Version("0"), version
