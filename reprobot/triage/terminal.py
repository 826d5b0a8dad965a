"""A report in the terminal. Text goes in as `Text`, made printable, so that none of it is read as markup."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext

from rich import box
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.rule import Rule
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from app.domain.action import ActionKind
from app.domain.evidence import Evidence
from app.domain.findings import Fix, Verdict
from app.domain.run import Outcome
from app.replies import actions, budgets, commits, evidence, matrix, outcomes, outputs, wording
from app.replies.answer import Answer
from app.replies.outputs import Quote
from app.replies.quoting import one_line, printable, split_spans
from app.replies.timings import charts_of
from app.reports.answers import answer_of
from app.store.records import Report

_OUTCOME_STYLES = {Outcome.PASSED: "green", Outcome.SAME_FAILURE: "red", Outcome.OTHER_FAILURE: "yellow", None: ""}
_OUTPUT_LINES = 40
_DIFF_STYLES = {"+": "green", "-": "red", "@": "dim"}


class Terminal:
    def __init__(self) -> None:
        self._console = Console(markup=False, emoji=False, highlight=False)
        self._first_of_group: dict[str | None, str] = {}

    def show_first_answer(self, report: Report, heading: str | None) -> None:
        if heading:
            self._console.print(Rule(Text(one_line(heading, 200)), align="left"))
        self._print(_inferred(answer_of(report)))

    def following(self, latest: Callable[[], Report]) -> AbstractContextManager[object]:
        """Show the runs as they come, and clear them away at the end. A pipe gets none of this."""
        if not self._console.is_terminal:
            return nullcontext()
        spinner = Spinner("dots")

        def progress() -> RenderableType:
            answer = answer_of(latest())
            spinner.update(text=_line(f"{wording.verdict(answer)}. Runs so far: {len(answer.runs)}"))
            return Group(Text(), spinner, *_tables(answer))

        return Live(get_renderable=progress, console=self._console, transient=True, refresh_per_second=4)

    def show_findings(self, first: Report, last: Report, name: str = "") -> None:
        answer = answer_of(last)
        if last.failure != first.failure or last.recognition.advice.matches != first.recognition.advice.matches:
            self._print(_inferred(answer))
        self._print(_findings(answer))
        earlier = self._first_of_group.get(last.group) if last.group else None
        self._print(_closing(answer, earlier))
        self._first_of_group.setdefault(last.group, name)

    def _print(self, blocks: Iterator[RenderableType]) -> None:
        for block in blocks:
            # A terminal wraps long lines by itself, and they stay whole when copied or piped.
            self._console.print(block, soft_wrap=isinstance(block, Text))


def _inferred(answer: Answer) -> Iterator[RenderableType]:
    if answer.failure:
        yield Text.assemble(f"{wording.failure_source(answer)} ", (one_line(answer.failure.headline, 400), "bold red"))
    for match in answer.advice.matches:
        yield Text()
        yield _line(match.title, label="Looks like a known issue (inferred, not run):")
        yield _indented(_line(match.cause))
        yield from (_line(f"  {link}", style="dim") for link in match.links)
    if not answer.advice.matches:
        yield from (_line(match.title, label="May be related (inferred):") for match in answer.advice.related)
        yield from (_line(hint, label="General advice:") for hint in answer.advice.hints)


def _findings(answer: Answer) -> Iterator[RenderableType]:
    findings = answer.findings
    yield Text()
    colour = "green" if findings.verdict is Verdict.REPRODUCED else "yellow"
    yield _line(findings.reason, label=f"{wording.verdict(answer)}.", label_style=f"bold {colour}")
    if answer.error:
        yield _line(wording.fault(answer.error), style="red")
    yield from _quotes(filter(None, [outputs.statement(answer), *outputs.compared(answer)]))
    for repair in findings.repairs:
        yield _line(repair.summary, label="Repaired before running:")
        yield _diff(repair.diff)
    yield from _own_output(answer)
    yield from _evidence(findings.evidence) if findings.evidence else ()
    yield from _tables(answer)
    for boundary in findings.boundaries:
        yield _line(wording.boundary(boundary, answer), style="bold")
        yield from _details(commits.behind(boundary), commits.released(boundary), *boundary.links)
    for change in findings.changes:
        yield _line(outputs.change(change), style="bold")
        yield from map(_indented, _quotes(outputs.before_and_after(change)))
        yield from _details(commits.behind(change))
    if caveat := outputs.caveat(answer):
        yield _line(caveat)
    yield from [_line(commits.on_main(findings.main), style="bold")] if findings.main else ()
    yield from (_line(commits.candidate(answer, each), label="Candidate:") for each in findings.candidates)
    for chart in charts_of(findings.timings):
        yield Text()
        yield _line(f"{wording.chart_title(chart)}:")
        yield from _block(chart.text)
    for fix in answer.fixes:
        yield from _fix(answer, fix)


def _own_output(answer: Answer) -> Iterator[Text]:
    """The end of it, where a traceback is."""
    own = next((run for run in answer.runs if run.id == answer.findings.run), None)
    if own and own.outcome is not Outcome.UNBUILDABLE and own.output.strip():
        lines = printable(own.output).rstrip().split("\n")
        yield Text()
        yield _line(f"The last {_OUTPUT_LINES} lines of that run:" if lines[_OUTPUT_LINES:] else "That run printed:")
        yield from _block("\n".join(lines[-_OUTPUT_LINES:]))


def _details(*sentences: str) -> Iterator[Text]:
    return (_indented(_line(each)) for each in sentences if each)


def _closing(answer: Answer, duplicate_of: str | None) -> Iterator[RenderableType]:
    findings = answer.findings
    if findings.regression_test:
        yield Text()
        yield _line(commits.REGRESSION_TEST)
        yield from _block(findings.regression_test.rstrip())
    if duplicate_of:
        yield Text()
        yield _line(f"It has the same signature as {one_line(duplicate_of, 200)}.", label="Duplicate:")
    if (
        (action := actions.action_for(answer))
        and action.kind is not ActionKind.DUPLICATE
        and action.summary != findings.reason
    ):
        yield Text()
        yield _line(f"{actions.LABELS[action.kind]}. {action.summary}", label="For a maintainer:")
    spent = map(budgets.what_was_left, findings.shortfalls)
    if remarks := [*findings.notes, *answer.notes, *filter(None, [wording.missing(answer)]), *spent]:
        yield Text()
        yield from (_line(remark, label="Note:") for remark in remarks)
    yield Text()


def _evidence(seen: Evidence) -> Iterator[RenderableType]:
    yield Text()
    if mismatch := evidence.mismatch(seen):
        yield _line(mismatch, style="bold")
    yield _line(f"{evidence.values_title(seen)}:")
    yield from (_indented(_line(evidence.value(each))) for each in seen.values)
    if rows := evidence.layer_rows(seen):
        shown = Table("Layer", "Line", "Output", box=box.SIMPLE_HEAD)
        for row in rows:
            shown.add_row(*map(_line, row))
        yield shown


def _tables(answer: Answer) -> Iterator[RenderableType]:
    for table in matrix.tables_of(answer):
        shown = Table(*map(wording.subject, table.subjects), "Outcome", "", box=box.SIMPLE_HEAD)
        for cell in table.cells:
            style = _OUTCOME_STYLES.get(outcomes.counts_as(answer, cell.run), "dim")
            outcome = _line(wording.outcome(answer, cell.run), style=style)
            if cell.run.outcome is Outcome.OTHER_FAILURE and cell.run.failure:
                outcome.append(f": {one_line(cell.run.failure.headline, 60)}")
            shown.add_row(*map(_line, cell.versions), outcome, _line(wording.cell_remark(answer, table, cell)))
        yield Text()
        yield _line(f"{wording.table_title(answer, table)}:")
        yield shown


def _quotes(quotes: Iterable[Quote]) -> Iterator[Text]:
    for quote in quotes:
        label = _line(f"{quote.label}:")
        if quote.is_inline:
            yield Text.assemble(label, " ", (quote.text, "cyan") if quote.text else "no output")
        else:
            yield label
            yield from _block(quote.text)


def _block(text: str) -> Iterator[Text]:
    lines = printable(text).split("\n")
    yield from (Text(f"  {line}", style="cyan") for line in lines[:_OUTPUT_LINES])
    if len(lines) > _OUTPUT_LINES:
        yield Text(f"  … and {len(lines) - _OUTPUT_LINES} more lines", style="dim")


def _fix(answer: Answer, fix: Fix) -> Iterator[RenderableType]:
    label, style = ("Verified fix:", "bold green") if fix.verified else ("Suggested fix:", "bold")
    yield Text()
    yield _line(fix.summary, label=label, label_style=style)
    yield _indented(_line(f"{wording.needs(fix)} {wording.verification(answer, fix)}".strip()))
    if fix.diff:
        yield _diff(fix.diff)


def _diff(diff: str) -> Text:
    lines = printable(diff).splitlines()
    shown = [Text(f"  {line}", style=_DIFF_STYLES.get(line[:1], "")) for line in lines]
    if warning := wording.masking_warning(diff):
        shown.append(_line(warning, label="Warning:", label_style="bold yellow"))
    return Text("\n").join(shown)


def _line(text: str, *, label: str = "", label_style: str = "bold", style: str = "") -> Text:
    line = Text.assemble((f"{label} " if label else "", label_style), style=style)
    for piece, is_code in split_spans(printable(text).replace("\n", " ")):
        line.append(f"`{piece}`" if is_code else piece, style="cyan" if is_code else "")
    return line


def _indented(text: Text) -> Text:
    return Text.assemble("  ", text)
