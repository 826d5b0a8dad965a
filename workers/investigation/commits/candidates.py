"""Runs the program on the branches, pull requests and patches that a maintainer asked for, and on their bases."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from app.domain.case import Case
from app.domain.commit import TriedCommit, is_patch
from app.domain.environment import OWN_BUILD, Pin
from app.domain.run import Outcome, Purpose, Run
from app.replies import commits as sentences
from workers.environments.repositories.git import GitError
from workers.investigation.baseline import Baseline
from workers.investigation.commits.project import Project, project_of, run_build, tried
from workers.investigation.findings import Progress
from workers.investigation.running.runner import Runner


def try_candidates(runner: Runner, case: Case, baseline: Baseline, progress: Progress) -> None:
    if not case.candidates:
        return
    if not (project := project_of(runner, baseline, case.project, fresh=True)) or baseline.symptom.is_timed:
        progress.note(sentences.NOTHING_TO_JUDGE_BY if project else sentences.NO_REPOSITORY)
        return
    try:
        for name, candidate in _named(case.candidates):
            progress.update(
                candidates=(*progress.findings.candidates, _try(runner, project, baseline, name, candidate))
            )
    except GitError as error:
        progress.note(sentences.unreadable(str(error)))


def _named(candidates: Sequence[str]) -> Iterator[tuple[str, str]]:
    patches = [each for each in candidates if is_patch(each)]
    for each in candidates:
        yield each if each not in patches else "patch" + f" {patches.index(each) + 1}" * (len(patches) > 1), each


def _try(runner: Runner, project: Project, baseline: Baseline, name: str, candidate: str) -> TriedCommit:
    """It and its base are both built through their own hooks, as a candidate may change how the project builds."""
    patch = candidate if is_patch(candidate) else None
    if not (commit := project.main[1] if patch else project.resolve(candidate)):
        return TriedCommit(name, None, Outcome.UNBUILDABLE, cause=sentences.NOT_IN_THE_REPOSITORY)
    base = commit if patch else project.base_of(commit)
    near = project.lock_near(base, baseline)

    def run_on(commit: str, patch: str | None = None) -> Run:
        return run_build(runner, baseline, near, Pin(project.name, OWN_BUILD, commit, patch), Purpose.VERIFY)

    own = tried(name, commit, run_on(commit, patch))
    return own if own.outcome is Outcome.UNBUILDABLE else replace(own, base=tried("base", base, run_on(base)))
