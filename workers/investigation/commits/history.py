"""Names the commit behind each boundary and change, and says whether the newest code still has the symptom."""

from dataclasses import replace
from typing import Any

from app.domain.case import Case
from app.domain.commit import TriedCommit
from app.domain.findings import Blame, Change, Findings, Verdict
from app.domain.run import Run
from app.replies import commits as sentences
from workers.environments.repositories.git import GitError
from workers.investigation.baseline import Baseline
from workers.investigation.bisect.conclusion import Conclusion
from workers.investigation.bisect.culprits import Culprit
from workers.investigation.commits.builds import between_nightlies, on_the_newest_build
from workers.investigation.commits.narrowing import Narrowed, Narrower
from workers.investigation.commits.project import Project, package_of, project_of, tried
from workers.investigation.findings import Progress
from workers.investigation.running.runner import Runner
from workers.investigation.symptoms.slow import Slow
from workers.investigation.symptoms.symptom import Presence, Symptom

# The rest is left to minimising and the regression test.
_SHARE_FOR_COMMITS = 0.95


def follow_into_history(
    runner: Runner, case: Case, conclusion: Conclusion, progress: Progress
) -> tuple[Run, Run] | None:
    """Returns a good run and a bad one, where the runs have found a good side."""
    baseline, found = conclusion.baseline, conclusion.culprits.found
    sides = next(((found[each].good, found[each].bad) for each in (Change.FIXED, Change.BROKE) if each in found), None)
    with runner.budget(_SHARE_FOR_COMMITS):
        for culprit, symptom in _differences(conclusion):
            narrowed = _narrowed(runner, baseline.judged_by(symptom), culprit)
            if narrowed.commit or narrowed.nightlies:
                progress.update(**_with_commit(progress.findings, culprit, narrowed))
            progress.note(narrowed.note)
        is_open = Change.FIXED not in found and progress.findings.blame is not Blame.SCRIPT
        if is_open and conclusion.verdict is Verdict.REPRODUCED and baseline.can_be_seen_gone:
            good = try_the_newest_code(runner, baseline, case.project, progress)
            sides = sides or ((good, baseline.run) if good else None)
    return sides


def try_the_newest_code(
    runner: Runner, baseline: Baseline, name: str | None, progress: Progress, since: str | None = None
) -> Run | None:
    """The main branch, or else the newest build. Returns its run if that passes.

    `since` is a commit that has the symptom. By default, that is the tag of the last release.
    """
    newest, package = None, package_of(baseline, name)
    project = project_of(runner, baseline, name)
    if project and not baseline.variations.is_heavy(baseline.run.lock, project.name):
        try:
            newest = _on_main(runner, project, baseline, since)
        except GitError as error:
            progress.note(sentences.unreadable(str(error)))
    if package and (not newest or baseline.judge(newest[1]) is Presence.UNKNOWN):
        newest = on_the_newest_build(runner, baseline, package) or newest
    if not newest:
        return None
    progress.update(main=newest[0])
    return newest[1] if baseline.judge(newest[1]) is Presence.ABSENT else None


def _differences(conclusion: Conclusion) -> list[tuple[Culprit, Symptom]]:
    """A fix first. A slowdown's boundary comes from timings, which no single run repeats."""
    found, symptom = conclusion.culprits.found, conclusion.baseline.symptom
    fixed, broke = ([(found[each], symptom)] if each in found else [] for each in (Change.FIXED, Change.BROKE))
    return [] if isinstance(symptom, Slow) else [*fixed, *conclusion.moves[:1], *broke, *conclusion.moves[1:]]


def _narrowed(runner: Runner, baseline: Baseline, culprit: Culprit) -> Narrowed:
    package, found = culprit.boundary.package, Narrowed()
    if package not in culprit.bad.lock.packages:
        return found
    if package in runner.settings.repositories and not baseline.variations.is_heavy(culprit.bad.lock, package):
        try:
            found = _in_commits(runner, Project(package, runner), culprit, baseline)
        except GitError as error:
            found = Narrowed(note=sentences.unreadable(str(error)))
    return found if found.commit else replace(found, nightlies=between_nightlies(runner, baseline, culprit))


def _in_commits(runner: Runner, project: Project, culprit: Culprit, baseline: Baseline) -> Narrowed:
    boundary, is_fix = culprit.boundary, culprit.boundary.change is Change.FIXED
    versions = (boundary.bad, boundary.good) if is_fix else (boundary.good, boundary.bad)
    older, newer = map(project.tag_of, versions)
    if not older or not newer:
        return Narrowed(note=sentences.no_tag(project.name, versions[bool(older)]))
    # What a newer release runs with mostly suits the commits before it too.
    locks = [culprit.good.lock, culprit.bad.lock][:: 1 if is_fix else -1]
    found = Narrower(runner, project, baseline, boundary.good, locks).narrow(older, newer, newer_is_good=is_fix)
    return found if found.commit or found.note else Narrowed(note=sentences.not_narrowed(project.name, *versions))


def _with_commit(findings: Findings, culprit: Culprit, found: Narrowed) -> dict[str, Any]:
    sides = {culprit.boundary.good, culprit.boundary.bad}
    given: dict[str, Any] = {"commit": found.commit, "nightlies": found.nightlies}
    boundaries = (replace(each, **given) if {each.good, each.bad} == sides else each for each in findings.boundaries)
    changes = (replace(each, **given) if {each.before, each.after} == sides else each for each in findings.changes)
    return {"boundaries": tuple(boundaries), "changes": tuple(changes)}


def _on_main(runner: Runner, project: Project, baseline: Baseline, since: str | None) -> tuple[TriedCommit, Run]:
    name, commit = project.main
    lock = project.lock_near(commit, baseline)
    version = lock.packages[project.name]
    narrower = Narrower(runner, project, baseline, version, [lock])
    main = tried(name, commit, run := narrower.run(commit, lock))
    if baseline.judge(run) is Presence.ABSENT and (older := since or project.tag_of(version)):
        main = replace(main, fixed_by=narrower.narrow(older, commit, newer_is_good=True).commit)
    return main, run
