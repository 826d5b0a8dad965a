"""A package that has a repository: its history, with each answer kept for a replay, and runs on its commits."""

from collections.abc import Callable
from contextlib import suppress
from datetime import date
from functools import cached_property
from typing import Any, TypeVar, cast

from packaging.version import Version

from app.distributions import distribution_of
from app.domain.commit import Commit, TriedCommit
from app.domain.environment import Lock, Pin
from app.domain.observed import Ending
from app.domain.requirement import Requirement
from app.domain.run import Outcome, Purpose, Run
from app.replies.commits import OVER_BUDGET
from workers.environments.repositories.git import GitError
from workers.environments.repositories.history import History
from workers.environments.request import Unbuildable
from workers.investigation.baseline import Baseline
from workers.investigation.bisect.variations import with_pin
from workers.investigation.reproduce.needs import is_open_to_strangers
from workers.investigation.reproduce.obstacles import missing_module
from workers.investigation.running.lookups import once
from workers.investigation.running.runner import Runner
from workers.investigation.symptoms.symptom import Presence

T = TypeVar("T")
_MAX_ADDED = 2


class Project:
    """Any question may raise `GitError`."""

    def __init__(self, name: str, runner: Runner, *, fresh: bool = False) -> None:
        self.name = name
        self._runner = runner
        self._fresh = fresh

    @property
    def main(self) -> tuple[str, str]:
        return self._asked("main", tuple[str, str], lambda history: history.main)

    def tag_of(self, version: str) -> str | None:
        return self._asked(f"tag {version}", str | None, lambda history: history.releases.get(Version(version)))

    def resolve(self, name: str) -> str | None:
        return self._asked(f"resolve {name!a}", str | None, lambda history: history.resolve(name))

    def line(self, older: str, newer: str) -> list[str]:
        return self._asked(f"line {older} {newer}", list[str], lambda history: history.line(older, newer))

    def merged_line(self, merge: str) -> list[str]:
        return self._asked(f"merged {merge}", list[str], lambda history: history.merged_line(merge))

    def base_of(self, commit: str) -> str:
        return self._asked(f"base {commit}", str, lambda history: history.base_of(commit))

    def main_on(self, day: date) -> str | None:
        return self._asked(f"main on {day}", str | None, lambda history: history.main_on(day))

    def describe(self, commit: str) -> Commit:
        return self._asked(f"describe {commit}", Commit, lambda history: history.describe(commit))

    def lock_near(self, commit: str, baseline: Baseline) -> Lock:
        """That of the last release before the commit, with dependencies of its time, or else the reporter's."""
        release = self._asked(f"before {commit}", str | None, lambda history: history.release_before(commit))
        return lock_of(self.name, release, baseline)

    @cached_property
    def _history(self) -> History:
        settings = self._runner.settings
        return History(self.name, settings.repositories[self.name], settings.cache_dir, fresh=self._fresh)

    def _asked(self, question: str, form: Any, ask: Callable[[History], T]) -> T:
        def answer() -> tuple[T | None, str | None]:
            try:
                return ask(self._history), None
            except GitError as error:
                return None, str(error)

        found: Any
        found, cause = once(self._runner.lookups, f"git {self.name} {question}", tuple[form | None, str | None], answer)
        if cause is not None:
            raise GitError(cause)
        return cast(T, found)


def project_of(runner: Runner, baseline: Baseline, name: str | None, *, fresh: bool = False) -> Project | None:
    """The one of that name, or else the first suspect, if it has a repository and the script uses it."""
    names = [name] if name else baseline.suspects
    usable = (each for each in names if each in runner.settings.repositories and each in baseline.run.lock.packages)
    return next((Project(each, runner, fresh=fresh) for each in usable), None)


def package_of(baseline: Baseline, name: str | None) -> str | None:
    """The package whose newest code matters: the one of that name, or else the first suspect."""
    return next((each for each in (name, *baseline.suspects) if each in baseline.run.lock.packages), None)


def lock_of(package: str, release: str | None, baseline: Baseline) -> Lock:
    """That release with dependencies of its time, or else the reporter's lock."""
    own = baseline.run.lock
    if release and Version(release) != Version(own.packages[package]):
        for request in baseline.variations.of_its_time(package, release, own.python):
            with suppress(Unbuildable):
                return baseline.variations.lab.resolve(request)
    return own


def run_build(runner: Runner, baseline: Baseline, lock: Lock, pin: Pin, purpose: Purpose) -> Run:
    """Run on a commit or a nightly, with the rest of `lock` held still. A well-known package that it lacks is added."""
    added: list[Requirement] = []
    while True:
        run = runner.run(baseline.experiment, with_pin(lock, pin), purpose)
        module = missing_module(run) if run.failure and run.failure.library_frames else None
        package = distribution_of(module) if module and baseline.judge(run) is Presence.UNKNOWN else None
        if (
            not package
            or package in lock.packages
            or len(added) == _MAX_ADDED
            or not is_open_to_strangers(package, runner.settings)
        ):
            return run
        added.append(Requirement(package))
        try:
            lock = runner.lab.resolve(baseline.variations.swapped(lock, added)[0])
        except Unbuildable:
            return run


def tried(name: str, commit: str | None, run: Run) -> TriedCommit:
    if run.ending is Ending.OVER_BUDGET:
        return TriedCommit(name, commit, Outcome.UNBUILDABLE, cause=OVER_BUDGET)
    other = run.failure.headline if run.failure and run.outcome is Outcome.OTHER_FAILURE else None
    return TriedCommit(name, commit, run.outcome, run.id, run.output if run.ending is Ending.UNBUILDABLE else other)
