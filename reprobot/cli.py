"""The `reprobot` command. Each subcommand imports what it needs, so that the others start quickly."""

import gc
import io
import os
import sys
from datetime import datetime
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from app.domain.errors import RefusedInput, ServiceFault
from reprobot import backlog, catalog, importing, keys
from reprobot.ending import without_teardown

_OBJECTS_BETWEEN_COLLECTIONS = 500_000

cli = typer.Typer(
    help="Reproduce and triage Python error reports. Settings are REPROBOT_* variables.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
cli.add_typer(backlog.cli, name="backlog")
cli.add_typer(catalog.cli, name="catalog")
cli.add_typer(importing.cli, name="import")
cli.add_typer(keys.cli, name="keys")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"reprobot {version('reprobot')}")
        raise typer.Exit


@cli.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


@cli.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
) -> None:
    """Serve the pages and the API and, without a broker, run the jobs too."""
    from reprobot import processes

    processes.serve(host, port)


@cli.command()
def worker(queues: Annotated[str, typer.Option(help="Any of cpu, gpu and forums, with commas.")] = "cpu") -> None:
    """Run jobs as a Celery worker."""
    from reprobot import processes

    raise typer.Exit(processes.work(queues))


@cli.command()
def sweep(once: Annotated[bool, typer.Option("--once", help="Sweep once and exit.")] = False) -> None:
    """Send again the jobs whose worker or message was lost. `serve` does this too."""
    from reprobot import processes

    processes.sweep(once=once)


@cli.command()
def migrate() -> None:
    """Create the database's tables, or bring them up to date."""
    from reprobot.wiring import load_settings, open_database

    with open_database(load_settings()):
        typer.echo("The database is up to date.")


@cli.command()
def triage(
    files: Annotated[
        list[str], typer.Argument(metavar="FILE", help="Posts, scripts, logs or zips; - is standard input.")
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print one report per line, as JSON.")] = False,
    no_run: Annotated[bool, typer.Option("--no-run", help="Only read and match.")] = False,
    reported_at: Annotated[
        datetime | None,
        typer.Option(formats=["%Y-%m-%d"], metavar="DATE", help="Resolve packages as of this day, as YYYY-MM-DD."),
    ] = None,
    project: Annotated[str | None, typer.Option(metavar="NAME", help="The package that the reports are about.")] = None,
    releases: Annotated[
        list[str] | None,
        typer.Option("--try", metavar="NAME==VERSION", help="Also run on this release, or this Python. Repeatable."),
    ] = None,
    together: Annotated[bool, typer.Option("--together", help="All the files are one report.")] = False,
    command: Annotated[str, typer.Option(metavar="TEXT", help="How to start the report's files.")] = "",
    repository: Annotated[
        str | None, typer.Option(metavar="PATH_OR_URL", help="The project's git repository, to find the commit.")
    ] = None,
    candidates: Annotated[
        list[str] | None,
        typer.Option("--test", metavar="REF_OR_PATCH_FILE", help="Also run on this branch, #123 or patch. Repeatable."),
    ] = None,
    save: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Write the reproducer, the regression test and the patch.")
    ] = None,
    verbose: Annotated[bool, typer.Option("--verbose", help="Log each run and finding to standard error.")] = False,
) -> None:
    """Read, match and reproduce reports, with no server. Nothing of them is kept."""
    from reprobot.triage.compiled_patterns import patterns_kept
    from reprobot.wiring import load_settings

    settings = load_settings()
    with patterns_kept(settings.cache_dir / "matching" / "patterns"):
        from app.intake.failures.wordings import known_messages
        from app.intake.symptoms.cues import compile_cues
        from reprobot.options import options_of, with_repository
        from reprobot.triage.files import triage_files

        compile_cues()
        known_messages()
        if no_run and as_json:
            import_module("app.api.schemas.report")
    day = reported_at.date() if reported_at else None
    if repository:
        settings, project = with_repository(settings, repository, project)
    options = options_of(not no_run, day, project, releases or (), command, candidates or ())
    raise typer.Exit(
        triage_files(settings, files, options, as_json=as_json, together=together, save=save, verbose=verbose)
    )


@cli.command()
def mcp(
    project: Annotated[str | None, typer.Option(metavar="NAME", help="The package that reports are about.")] = None,
    repository: Annotated[
        str | None, typer.Option(metavar="PATH_OR_URL", help="Its git repository, to test patches and find commits.")
    ] = None,
) -> None:
    """Serve tools to a coding agent, by the Model Context Protocol on standard input and output."""
    if not find_spec("mcp"):
        raise ServiceFault("This needs the `mcp` extra. In reprobot's checkout, run `pip install '.[mcp]'`.")
    from reprobot.agents.server import serve
    from reprobot.options import about_project
    from reprobot.wiring import load_settings

    serve(*about_project(load_settings(), project, repository))


@cli.command()
def action(
    project: Annotated[str, typer.Option(metavar="NAME", help="By default, the one that the checkout declares.")] = "",
    plan: Annotated[bool, typer.Option("--plan", help="Only print whether the event calls for any work.")] = False,
) -> None:
    """Handle the event of a GitHub workflow. This is what action.yml runs."""
    if plan:
        from reprobot.action import job

        raise typer.Exit(job.plan())
    from reprobot.action import workflow

    raise typer.Exit(workflow.run(project or None))


@cli.command()
def doctor() -> None:
    """Check what the service needs, and say how to mend what is missing. Exits 1 on a fault."""
    from reprobot.doctor import examine

    raise typer.Exit(examine())


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A report may hold characters that the terminal's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    # Starting makes many objects and little garbage, so the collector would mostly look in vain.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # One short text is encoded at a time, for which more threads only spin and take the cores from runs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # httpx does without its own command line, whose libraries take as long to import as it does.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    with without_teardown():
        run_command()


def run_command() -> None:
    try:
        cli(prog_name="reprobot")
    except (RefusedInput, ServiceFault) as error:
        typer.echo(f"reprobot: {error}", err=True)
        sys.exit(2 if isinstance(error, RefusedInput) else 1)
