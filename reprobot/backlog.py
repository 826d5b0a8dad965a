"""`reprobot backlog`."""

import shutil
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from reprobot.importing import github_settings, tell

if TYPE_CHECKING:
    from app.backlog.rows import Row
    from app.bots.forum import Forum
    from app.bots.settings import BotSettings

cli = typer.Typer(help="Triage all open issues into a table. Nothing is posted.", no_args_is_help=True)
Out = Annotated[Path, typer.Option(metavar="FOLDER", help="Where the table goes, and the progress until it is whole.")]
Project = Annotated[str | None, typer.Option(metavar="NAME", help="The package that the threads are about.")]
Repository = Annotated[str | None, typer.Option(metavar="PATH_OR_URL", help="Its git repository, to find commits.")]
Restart = Annotated[bool, typer.Option("--restart", help="Forget the progress of an unfinished pass.")]
_PROGRESS = ".reprobot-progress"


@cli.command()
def github(
    name: Annotated[str, typer.Argument(metavar="OWNER/REPO")],
    out: Out = Path("backlog"),
    project: Project = None,
    repository: Repository = None,
    restart: Restart = False,
) -> None:
    """A repository's open issues."""
    from app.bots.github.client import GitHub

    settings = github_settings(name)
    if not settings.has_github_credentials:
        tell("Without REPROBOT_GITHUB_TOKEN, GitHub allows about 30 issues an hour.")
    _triage(GitHub(settings), settings, out, project or settings.project_of([name]), repository, restart=restart)


@cli.command()
def discourse(
    out: Out = Path("backlog"), project: Project = None, repository: Repository = None, restart: Restart = False
) -> None:
    """The unsolved topics of the forum at REPROBOT_DISCOURSE_URL."""
    from app.bots.discourse.client import Discourse
    from reprobot.wiring import load_bot_settings

    settings = load_bot_settings()
    _triage(Discourse(settings), settings, out, project, repository, restart=restart)


def _triage(
    forum: "Forum", bot: "BotSettings", out: Path, project: str | None, repository: str | None, *, restart: bool
) -> None:
    from app.backlog.triaging import Backlog
    from reprobot.options import about_project
    from reprobot.throwaway import private_service
    from reprobot.wiring import load_settings, read_known_issues

    settings, project = about_project(load_settings(), project, repository)
    progress = out.absolute() / _PROGRESS
    if restart:
        shutil.rmtree(progress, ignore_errors=True)
    elif progress.exists():
        tell("Going on from where the last pass stopped.")
    rows: list[Row] = []
    with closing(forum), private_service(settings, read_known_issues(settings), progress) as private:
        try:
            rows.extend(Backlog(private.service, bot, forum, project, private.finished, tell).rows())
        except BaseException:
            # What is known so far is worth having, but must not replace a whole table with an empty one.
            if rows:
                _write(rows, out)
            raise
    _write(rows, out)
    shutil.rmtree(progress)


def _write(rows: Sequence["Row"], out: Path) -> None:
    from app.backlog import tables
    from app.backlog.rows import in_order

    rows = in_order(rows)
    for suffix, table in (("html", tables.as_page), ("md", tables.as_markdown), ("csv", tables.as_csv)):
        (out / f"backlog.{suffix}").write_text(table(rows), encoding="utf-8", errors="replace", newline="")
    typer.echo(f"{tables.summary(rows)} The table is in {out / 'backlog.html'}, and beside it as Markdown and CSV.")
