"""The reply: one section for what was run, and one for what was only inferred."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from app.domain.evidence import Evidence
from app.domain.findings import Boundary, Fix
from app.domain.run import Outcome
from app.replies import commits, evidence, outputs, wording
from app.replies.answer import Answer
from app.replies.matrix import Cell, Table, tables_of, thinned
from app.replies.outputs import Quote
from app.replies.quoting import code, fence, link, prose, table_cell
from app.replies.timings import charts_of

_MAX_ITEMS = 4
_MAX_REPAIRS = 12
_MAX_REPEATED_LENGTH = 40


@dataclass(frozen=True)
class Room:
    """How many of each thing a reply shows, and how many `lines` of an output.

    Without `asides`, it has no notes, hints or merely related issues.
    """

    tables: int = 2
    rows: int | None = None
    changes: int = 3
    lines: int = 15
    fixes: int = 3
    matches: int = 2
    links: int = 2
    asides: bool = True


def write_reply(answer: Answer, url: str | None = None) -> str:
    """`url` is the report's page, which holds what a short reply leaves out."""
    return "\n\n".join([*opening(answer, Room()), *sections(answer, Room()), *_closing(answer, url)]) + "\n"


def sections(answer: Answer, room: Room) -> list[str]:
    return [
        *_section("What was run", _what_was_run(answer, room)),
        *_section("Inferred, not run", _inferred(answer, room)),
    ]


def _section(title: str, blocks: Iterable[str]) -> list[str]:
    filled = [block for block in blocks if block]
    return [f"### {title}", *filled] if filled else []


def opening(answer: Answer, room: Room) -> Iterator[str]:
    yield f"**{wording.verdict(answer)}.** {prose(answer.findings.reason)}".rstrip()
    if answer.failure:
        yield f"{wording.failure_source(answer)} {code(answer.failure.headline)}"
    if room.lines:
        statement = outputs.statement(answer)
        yield from _quotes([statement] if statement else [], room)
        yield from _quotes(outputs.compared(answer), room)
    if answer.error:
        yield prose(wording.fault(answer.error))
    elif not answer.ended:
        yield "The investigation is still going on."


def _what_was_run(answer: Answer, room: Room) -> Iterator[str]:
    findings = answer.findings
    yield from _evidence(findings.evidence, room) if findings.evidence else ()
    for boundary in findings.boundaries:
        yield f"Found by running releases of {prose(wording.boundary(boundary, answer))}"
        yield prose(commits.behind(boundary)) or _between(boundary, room)
    for change in findings.changes[: room.changes]:
        yield prose(outputs.change(change))
        yield from _quotes(outputs.before_and_after(change), room)
        yield prose(commits.behind(change))
    if (more := len(findings.changes) - room.changes) > 0:
        yield f"The runs found {more} more {'changes' if more > 1 else 'change'}."
    yield outputs.caveat(answer)
    yield prose(commits.on_main(findings.main)) if findings.main else ""
    yield from (f"**Candidate:** {prose(commits.candidate(answer, each))}" for each in findings.candidates)
    for chart in charts_of(findings.timings)[: room.tables]:
        yield f"{prose(wording.chart_title(chart))}:"
        yield fence(chart.text, "text")
    tables = tables_of(answer)
    found = [thinned(table, room.rows, answer.sought) for table in tables if not table.requested][: room.tables]
    for table in [*found, *(table for table in tables if table.requested)]:
        yield f"{prose(wording.table_title(answer, table))}:"
        yield _table(answer, table)
    for fix in [fix for fix in answer.fixes if fix.verified][: room.fixes]:
        yield from _fix(answer, "Verified fix", fix)
    if findings.regression_test and room.asides:
        yield commits.REGRESSION_TEST
        yield fence(findings.regression_test, "python", max_lines=60, max_width=400)
    if findings.repairs:
        yield "The script was run with these repairs:"
        yield _bullets([repair.summary for repair in findings.repairs], _MAX_REPAIRS)
    if answer.runs and findings.notes and (room.asides or answer.requested_axes or answer.has_candidates):
        yield "Notes on the runs:"
        yield _bullets(findings.notes)


def _between(boundary: Boundary, room: Room) -> str:
    listed = f" Its changes are listed at {link(boundary.links[0])}" if boundary.links else ""
    return f"{prose(commits.released(boundary))}{listed}".strip() if room.asides else ""


def _evidence(seen: Evidence, room: Room) -> Iterator[str]:
    yield prose(evidence.mismatch(seen))
    if room.lines and seen.values:
        yield f"{evidence.values_title(seen)}:"
        yield _bullets(list(map(evidence.value, seen.values)), len(seen.values))
    if room.asides and (rows := evidence.layer_rows(seen)):
        yield _rows(["Layer", "Line", "Output"], [list(map(prose, row)) for row in rows])


def _inferred(answer: Answer, room: Room) -> Iterator[str]:
    advice = answer.advice
    for match in advice.matches[: room.matches]:
        links = " ".join(link(url) for url in match.links[: room.links])
        yield f"The {wording.noun(answer)} looks like a known issue: {_sentence(match.title)}"
        yield f"The usual cause of that issue: {prose(match.cause)} {links}".rstrip()
    for fix in [fix for fix in answer.fixes if not fix.verified][: room.fixes]:
        yield from _fix(answer, "Suggested fix", fix)
    if advice.related and room.asides and not advice.matches:
        yield "These known issues may be related, but none is a confident match:"
        yield _bullets([match.title for match in advice.related])
    if advice.hints and room.asides and not advice.matches:
        yield f"General advice for this kind of {wording.noun(answer)}:"
        yield _bullets(advice.hints)


def _closing(answer: Answer, url: str | None) -> Iterator[str]:
    notes = answer.notes if answer.runs else answer.findings.notes + answer.notes
    page = f"{wording.whole_report(answer)}: {link(url)}" if url else ""
    blocks = [_bullets(notes), prose(wording.missing(answer)), page]
    if any(blocks):
        yield "---"
        yield from filter(None, blocks)


def _quotes(quotes: Sequence[Quote], room: Room) -> Iterator[str]:
    """A long one that would repeat the one before it is not shown twice."""
    for position, quote in enumerate(quotes):
        label = prose(quote.label)
        is_short = quote.is_inline and len(quote.text) <= _MAX_REPEATED_LENGTH
        if position and quote.text == quotes[position - 1].text and not is_short:
            yield f"{label}: the same"
        elif quote.is_inline:
            yield f"{label}: {code(quote.text) if quote.text else 'no output'}"
        else:
            yield f"{label}:"
            # An output of one long line may differ from another only at its end.
            yield fence(quote.text, "text", room.lines, 160 if "\n" in quote.text else 80 * room.lines)


def _fix(answer: Answer, label: str, fix: Fix) -> Iterator[str]:
    sentences = [_sentence(fix.summary), prose(wording.needs(fix)), wording.verification(answer, fix)]
    yield f"**{label}:** {' '.join(filter(None, sentences))}"
    if fix.diff:
        yield fence(fix.diff, "diff", max_lines=25, max_width=160)
        yield wording.masking_warning(fix.diff)


def _table(answer: Answer, table: Table) -> str:
    header = [*(prose(wording.subject(name)) for name in table.subjects), "Outcome"]
    rows = [[*map(prose, cell.versions), _outcome(answer, table, cell)] for cell in table.cells]
    return _rows(header, rows)


def _rows(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(map(table_cell, row))} |" for row in [header, ["---"] * len(header), *rows])


def _outcome(answer: Answer, table: Table, cell: Cell) -> str:
    words = prose(wording.outcome(answer, cell.run))
    if cell.run.outcome is Outcome.OTHER_FAILURE and cell.run.failure:
        words += f": {code(cell.run.failure.headline, limit=80)}"
    remark = wording.cell_remark(answer, table, cell)
    return f"{words} ({remark})" if remark else words


def _bullets(items: list[str] | tuple[str, ...], most: int = _MAX_ITEMS) -> str:
    more = [f"And {len(items) - most} more."] if len(items) > most else []
    return "\n".join(f"- {prose(item, limit=400)}" for item in [*items[:most], *more])


def _sentence(text: str) -> str:
    return f"{prose(text, limit=400).rstrip('.')}."
