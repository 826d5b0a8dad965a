"""One job of a workflow: from its variables to the replies and the job's summary."""

import os
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from app.bots.connection import Refused
from app.bots.github.client import GitHub
from app.bots.github.keys import ISSUES, Key
from app.bots.patience import open_threads
from app.domain.errors import RefusedInput, ServiceFault
from app.replies.markdown import write_reply
from app.replies.quoting import prose
from app.reports.answers import answer_of
from app.store.records import Report
from reprobot.action.events import Plan, Task
from reprobot.action.job import planned_for_event, summarise, variable
from reprobot.action.threads import Threads, awaits_a_release
from reprobot.importing import github_settings, tell
from reprobot.options import about_project
from reprobot.throwaway import throwaway_service
from reprobot.wiring import load_settings, shipped_known_issues
from workers.environments.files import make_folder
from workers.environments.index import PackageIndex
from workers.environments.repositories.checkout import Checkout
from workers.environments.repositories.git import GitError
from workers.lab.sandbox_lab import SandboxLab
from workers.sandbox import SandboxUnavailable
from workers.tasks.watching import newest_release


def run(project: str | None) -> int:
    """Returns 1 if any issue could not be answered."""
    planned, repository = planned_for_event(), variable("GITHUB_REPOSITORY").lower()
    bot = github_settings(repository)
    # From here on, no process that this one starts can inherit it.
    token = os.environ.pop("REPROBOT_GITHUB_TOKEN", "")
    checkout = Checkout(Path(variable("GITHUB_WORKSPACE")), variable("GITHUB_SERVER_URL"), token)
    try:
        checkout.complete()
    except GitError as error:
        raise RefusedInput(f"The checkout cannot be used. Run actions/checkout first. {error}") from None
    settings, project = about_project(load_settings(), project, str(checkout.folder))
    assert project
    try:
        SandboxLab(settings).check()
    except SandboxUnavailable as error:
        raise ServiceFault(str(error)) from None
    bot = bot.model_copy(update={"bot_projects": {repository: project}})
    with closing(GitHub(bot)) as forum, throwaway_service(settings, shipped_known_issues(settings), run=True) as desk:
        threads = Threads(desk, bot, forum, checkout.fetch_pull)
        answered = _watch(threads, project) if planned.watches else _answer(threads, planned, repository)
        return int(not all(list(answered)))


def _answer(threads: Threads, planned: Plan, repository: str) -> Iterator[bool]:
    for task in planned.tasks:
        try:
            thread = threads.read(str(Key(repository, ISSUES, task.issue)))
            yield _told(task.issue, threads.answer(thread, task) if thread else None)
        except Refused as refusal:
            summarise(
                f"## Issue {task.issue}\n\nGitHub refused. Check the workflow's permissions. {prose(str(refusal))}"
            )
            yield False


def _watch(threads: Threads, project: str) -> Iterator[bool]:
    """A mark in the cache spares reading every issue again. Without it, the replies' times show what is done."""
    settings = threads.desk.service.settings
    release = newest_release(PackageIndex(settings.index_url, settings.wheel_dir), project)
    mark = make_folder(settings.cache_dir / "watched") / f"{project}-{release and release.version}"
    if not release or mark.exists():
        summarise(f"{prose(project)} has no new release.")
        return
    name, results = f"{project} {release.version.public}", []
    for key in open_threads(threads.forum, tell, settings.retry_seconds):
        if (thread := threads.read(key)) and awaits_a_release(thread, release.uploaded):
            task = Task(Key.parse(key).number)
            results.append(_told(task.issue, threads.answer(thread, task, name)))
    summarise(f"Reports that were run again on {prose(name)}: {len(results)}.")
    if all(results):
        mark.touch()
    yield from results


def _told(issue: int, report: Report | None) -> bool:
    nothing = "Nothing was run: it shows no failure, is closed, was stopped, or the command was not a maintainer's."
    summarise(f"## Issue {issue}\n\n{write_reply(answer_of(report)) if report else nothing}")
    return not (report and report.error)
