"""`reprobot import`."""

import re
from contextlib import closing
from typing import TYPE_CHECKING, Annotated

import typer

from app.domain.errors import RefusedInput

if TYPE_CHECKING:
    from app.bots.forum import Forum
    from app.bots.settings import BotSettings

cli = typer.Typer(help="Draft known issues from a forum's solved threads.", no_args_is_help=True)
Restart = Annotated[bool, typer.Option("--restart", help="Begin at the first page, even after an unfinished import.")]
_THREADS_PER_LINE = 25


@cli.command()
def discourse(restart: Restart = False) -> None:
    """From the solved topics of the forum at REPROBOT_DISCOURSE_URL."""
    from app.bots.discourse.client import Discourse
    from reprobot.wiring import load_bot_settings

    _import(Discourse(load_bot_settings()), restart=restart)


@cli.command()
def github(repository: Annotated[str, typer.Argument(metavar="OWNER/REPO")], restart: Restart = False) -> None:
    """From a repository's completed issues and answered discussions."""
    from app.bots.github.client import GitHub

    settings = github_settings(repository)
    if not settings.has_github_credentials:
        tell("Without REPROBOT_GITHUB_TOKEN this is slow, and sees neither discussions nor closing pull requests.")
    _import(GitHub(settings), restart=restart)


def github_settings(repository: str) -> "BotSettings":
    from app.bots.settings import REPOSITORY
    from reprobot.wiring import load_bot_settings

    if not re.fullmatch(REPOSITORY, repository):
        raise RefusedInput(f"{repository[:80]!r} is not a repository. Give it as OWNER/REPO.")
    return load_bot_settings().model_copy(update={"github_repositories": (repository.lower(),)})


def _import(forum: "Forum", *, restart: bool) -> None:
    from app.bots.importing import Import
    from reprobot.wiring import load_settings, open_service

    read = 0
    drafts: list[str] = []
    with closing(forum), open_service(load_settings()) as service:
        for read, thread in enumerate(Import(service, forum, tell).run(restart=restart), start=1):
            if thread.draft_id:
                drafts.append(thread.draft_id)
                typer.echo(f"{thread.key}\tdraft {thread.draft_id}")
            if read % _THREADS_PER_LINE == 0:
                tell(f"Read {read} solved threads so far.")
    typer.echo(f"Solved threads read: {read}. Used: {len(drafts)}. Drafts that they went into: {len(set(drafts))}.")


def tell(sentence: str) -> None:
    typer.echo(sentence, err=True)
