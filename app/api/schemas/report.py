"""A report, and how a stored one becomes it."""

from collections.abc import Mapping
from datetime import datetime

from pydantic import Field

from app.api.schemas import parts
from app.domain import run as domain
from app.domain.findings import Blame, Findings, ScriptSource, Verdict
from app.domain.reading import Kind, Missing, Reading
from app.replies.actions import action_for
from app.replies.answer import Answer
from app.replies.markdown import write_reply
from app.replies.matrix import tables_of
from app.reports.answers import answer_of, offered_fixes
from app.store import records


class Reproduction(parts.Schema):
    """What running code established."""

    verdict: Verdict | None = Field(description="Null until it is known")
    reason: str
    notes: list[str]
    device: domain.Device
    script_source: ScriptSource
    run: str | None = Field(description="The run that the verdict rests on")
    repairs: list[parts.Repair]
    runs: list[parts.RunSummary]
    matrix: list[parts.MatrixTable]
    boundaries: list[parts.Boundary]
    changes: list[parts.OutputChange] = Field(description="The first after the reporter's release comes first")
    timings: list[parts.Timing] = Field(description="For a slowdown, in version order")
    evidence: parts.Evidence | None = Field(description="The values where the script failed, if arrays are involved")
    minimal_script: str | None
    main: parts.NewestCode | None = Field(description="The main branch or the newest build, where no release fixes it")
    candidates: list[parts.Candidate]
    regression_test: str | None = Field(description="For pytest. It failed on the bad side and passed on the good")


class FirstAnswer(parts.Schema):
    """What reading and matching give, without running anything."""

    kind: Kind
    symptom: parts.Symptom | None = Field(description="Null for a question")
    failure: parts.Failure | None
    environment: parts.Environment
    missing: list[Missing] = Field(description="What would help")
    matches: list[parts.Match] = Field(description="Known issues that the classifier is confident of, best first")
    related: list[parts.Match] = Field(description="Known issues that are only possible")
    hints: list[str] = Field(description="General advice for this kind of error")
    notes: list[str] = Field(description="What reading and matching set aside or lacked")
    fixes: list[parts.Fix] = Field(description="Best first, verified before unverified")


class _Header(parts.Schema):
    id: str
    url: str | None = Field(description="The report's page; null on the command line, where there is none")
    group: str | None = Field(description="Shared by duplicates; null when nothing tells the report from others")
    status: records.Status
    error: str | None = Field(description="The service's own fault, when the status is `failed`")
    revision: int = Field(description="Grows with each follow-up and rerun")
    created_at: datetime
    finished_at: datetime | None


class Report(FirstAnswer, _Header):
    """The first answer, and what running the script has added to it so far."""

    blame: Blame | None = Field(description="Whose fault the runs show it to be; null when they do not")
    action: parts.Action | None = Field(description="What a maintainer would do next")
    reproduction: Reproduction
    reply: str = Field(description="Markdown, ready to post")


class AcceptedReport(Report):
    token: str = Field(description="Allows adding to the report and deleting it. No other response has it")


def first_answer_json(reading: Reading, recognition: records.Recognition) -> FirstAnswer:
    answer = Answer(reading, recognition.advice, Findings(), fixes=offered_fixes(recognition))
    return _first_answer(answer, recognition.fingerprint)


def report_json(report: records.Report, url: str | None) -> Report:
    answer = answer_of(report)
    runs = [parts.RunSummary.of(run, python=run.lock.python, packages=run.lock.shown_packages) for run in report.runs]
    return Report.of(
        report,
        **dict(_first_answer(answer, report.recognition.fingerprint)),
        url=url,
        action=action_for(answer),
        blame=report.findings.blame,
        reproduction=Reproduction.of(report.findings, runs=runs, matrix=_matrix(answer)),
        reply=write_reply(answer, url),
    )


def run_json(run: domain.Run, figure_urls: Mapping[str, str]) -> parts.Run:
    lock = run.lock
    figures = [parts.Figure.of(figure, url=figure_urls.get(figure.id)) for figure in run.figures]
    return parts.Run.of(
        run, python=lock.python, packages=lock.shown_packages, lock=lock.text, cutoff=lock.cutoff, figures=figures
    )


def _first_answer(answer: Answer, fingerprint: str | None) -> FirstAnswer:
    return FirstAnswer.of(
        answer.advice,
        kind=answer.reading.kind,
        symptom=answer.symptom,
        failure=parts.Failure.of(answer.failure, fingerprint=fingerprint) if answer.failure else None,
        environment=answer.reading.environment,
        missing=answer.missing,
        notes=answer.notes,
        fixes=answer.fixes,
    )


def _matrix(answer: Answer) -> list[parts.MatrixTable]:
    return [
        parts.MatrixTable.of(
            table, cells=[parts.MatrixCell.of(cell, outcome=cell.run.outcome, run=cell.run.id) for cell in table.cells]
        )
        for table in tables_of(answer)
    ]
