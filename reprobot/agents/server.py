"""The tools, over standard input and output. Repositories come from the command line, and never from a call."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from importlib.metadata import version
from typing import Annotated, Any

import anyio
from anyio.to_thread import run_sync
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field

from app import intake
from app.curation import known_issues
from app.domain.errors import RefusedInput, ServiceFault
from app.errors import NoSuchReport
from app.replies import wording
from app.reports import lifecycle
from app.reports.answers import answer_of
from app.settings import Settings
from app.store.records import Report, Submission
from reprobot.agents.results import Compared, Known, Triaged
from reprobot.throwaway import ThrowawayService, throwaway_service
from reprobot.wiring import read_known_issues

_INSTRUCTIONS = (
    "reprobot runs Python code in a sandbox with no network, on any released versions of its packages. Where a report "
    "has no script that runs, write one and pass it with the report. Calls that run code can take minutes."
)
_SECONDS_BETWEEN_LOOKS = 1
_MAX_FOUND = 10

Text = Annotated[str, Field(description="A post or an issue as it is: prose, code, traceback and versions")]
Script = Annotated[str, Field(description="A complete Python script. It is preferred to any code in the text")]
Requirements = Annotated[list[str] | None, Field(description="Such as `pandas==2.2.3`. Others are the newest")]
Python = Annotated[str | None, Field(description="Such as `3.11`")]
Project = Annotated[str | None, Field(description="The distribution that the report is about")]
Files = Annotated[dict[str, str] | None, Field(description="Modules and data beside the script, by name")]
Expected = Annotated[str, Field(description="What the script should print, where it gives a wrong result")]


class Tools:
    def __init__(self, desk: ThrowawayService, project: str | None) -> None:
        self._desk = desk
        self._project = project

    async def triage_report(
        self,
        context: Context[Any, Any],
        text: Text = "",
        script: Script = "",
        requirements: Requirements = None,
        python: Python = None,
        files: Files = None,
        expected: Expected = "",
        project: Project = None,
        reported_at: Annotated[date | None, Field(description="Unstated versions are those of this day")] = None,
    ) -> Triaged:
        """Reproduce a report, find the release and commit that broke or fixed it, and verify fixes by running them."""
        asked = Submission(text, script, python=python, reported_at=reported_at, expected=expected, project=project)
        return Triaged.of(await self._answer(context, asked, requirements, files))

    async def run_across_versions(
        self,
        context: Context[Any, Any],
        script: Script,
        versions: Annotated[
            dict[str, list[str]], Field(min_length=1, description="Releases of packages or `python`: 16 combinations")
        ],
        requirements: Requirements = None,
        files: Files = None,
    ) -> Compared:
        """Run a script on each combination of the given versions, and return what it printed and raised on each."""
        asked = Submission(script=script, matrix={name: tuple(each) for name, each in versions.items()})
        return Compared.of(await self._answer(context, asked, requirements, files))

    async def test_patch(
        self,
        context: Context[Any, Any],
        patch: Annotated[str, Field(description="A `git diff` against the main branch, or a branch, commit or `#123`")],
        text: Text = "",
        script: Script = "",
        requirements: Requirements = None,
        python: Python = None,
        expected: Expected = "",
        project: Project = None,
    ) -> Triaged:
        """Build a library with a patch and without it, and run the report on both. `candidates` has the outcomes."""
        if not self._desk.service.settings.repositories:
            raise ToolError("No repository is set up. Start the server as `reprobot mcp --repository PATH`.")
        asked = Submission(text, script, python=python, expected=expected, project=project, candidates=(patch,))
        return Triaged.of(await self._answer(context, asked, requirements, None))

    def search_known_issues(
        self, query: Annotated[str, Field(description="An error message or a few words")], package: str | None = None
    ) -> list[Known]:
        """Look up known issues of PyTorch and scientific Python, with their causes and fixes. Nothing is run."""
        matcher = self._desk.service.matcher
        recognised = known_issues.recognised_in(matcher, query)
        found = known_issues.search(matcher.known_issues, query, package, recognised)[:_MAX_FOUND]
        return [Known.of(issue, matches_the_error=issue.id in recognised) for issue in found]

    async def _answer(
        self,
        context: Context[Any, Any],
        asked: Submission,
        requirements: list[str] | None,
        files: dict[str, str] | None,
    ) -> Report:
        with _as_tool_errors():
            uploads = [(name, text.encode(errors="replace")) for name, text in (files or {}).items()]
            parts = intake.parts_of(uploads, f"{asked.text}\n{asked.script}")
            whole = replace(
                asked,
                text=f"{asked.text}\n\n{parts.text}".strip(),
                files=parts.files,
                requirements=tuple(requirements or ()),
                project=asked.project or self._project,
            )
            report = await run_sync(self._desk.submit, whole)
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._tell_progress, context, report)
                report = await run_sync(self._finished, report, abandon_on_cancel=True)
                tasks.cancel_scope.cancel()
        finally:
            # That also stops the runs of a call that was cancelled.
            lifecycle.delete(self._desk.service, report.id)
        if report.error:
            raise ToolError(report.error)
        return report

    def _finished(self, report: Report) -> Report:
        try:
            return self._desk.finished(report)
        except NoSuchReport:
            return report

    async def _tell_progress(self, context: Context[Any, Any], report: Report) -> None:
        """The figure is of seconds, as it has to grow even while one run takes long."""
        started = anyio.current_time()
        while True:
            answer = answer_of(await run_sync(self._desk.latest, report))
            message = f"{wording.verdict(answer)}. Runs so far: {len(answer.runs)}"
            await context.report_progress(anyio.current_time() - started, message=message)
            await anyio.sleep(_SECONDS_BETWEEN_LOOKS)


@contextmanager
def _as_tool_errors() -> Iterator[None]:
    try:
        yield
    except (RefusedInput, ServiceFault) as error:
        raise ToolError(str(error)) from None


def serve(settings: Settings, project: str | None) -> None:
    with throwaway_service(settings, read_known_issues(settings), run=True) as desk:
        server = MCPServer("reprobot", instructions=_INSTRUCTIONS, version=version("reprobot"), log_level="WARNING")
        tools = Tools(desk, project)
        for tool in (tools.triage_report, tools.run_across_versions, tools.test_patch, tools.search_known_issues):
            server.add_tool(tool)
        server.run()
