"""For a report that was made on a development version: runs it on that commit, or on the nearest build."""

import re
from dataclasses import dataclass, replace

from packaging.version import InvalidVersion, Version

from app.domain.case import Case
from app.domain.environment import Lock, Pin
from app.domain.findings import Verdict
from app.domain.run import Outcome, Purpose
from app.replies import commits as sentences
from workers.environments.repositories.git import GitError
from workers.investigation.baseline import Baseline
from workers.investigation.bisect.conclusion import Conclusion
from workers.investigation.commits.builds import nearest_nightly
from workers.investigation.commits.history import try_the_newest_code
from workers.investigation.commits.project import package_of, project_of, run_build
from workers.investigation.findings import Progress
from workers.investigation.reduce.regression import regression_test
from workers.investigation.reproduce.reproduction import Reproduction
from workers.investigation.running.runner import Runner

_COMMIT_IN_A_VERSION = re.compile(r"[+.](?:g|git)?([0-9a-f]{7,40})\b")
_UNLIKE_THE_REPORT = (Verdict.NOT_REPRODUCED, Verdict.DIFFERENT_FAILURE)


@dataclass(frozen=True)
class _Build:
    lock: Lock
    pin: Pin
    words: str


def try_their_build(runner: Runner, case: Case, reproduction: Reproduction, progress: Progress) -> Baseline | None:
    """Returns the baseline there, if only that reproduces the report.

    A report that states no version and that no release reproduces may have been made on the main branch too.
    """
    baseline = reproduction.baseline
    if not baseline or reproduction.probe or not (package := package_of(baseline, case.project)):
        return None
    stated, is_unlike = case.reading.environment.packages.get(package, ""), reproduction.verdict in _UNLIKE_THE_REPORT
    is_development = bool(re.search(r"dev|\+g|\+\d+\.g", stated)) and stated != baseline.run.lock.packages[package]
    if not (is_development and (is_unlike or reproduction.verdict is Verdict.REPRODUCED)) and (stated or not is_unlike):
        return None
    try:
        build = _commit(runner, case, baseline, package, stated) or _nightly(runner, case, baseline, package, stated)
    except GitError as error:
        progress.note(sentences.unreadable(str(error)))
        return None
    if not build:
        return None
    experiment, commit = baseline.experiment, build.pin.commit
    run = run_build(runner, baseline, build.lock, build.pin, Purpose.REPRODUCE)
    if is_unlike:
        symptom = baseline.symptom.anchored(run, lambda: runner.run(experiment, run.lock, Purpose.REPEAT, repeat=1))
        baseline = replace(baseline, run=run, is_on_a_nightly=not commit).judged_by(symptom)
    outcome = baseline.symptom.labelled(run).outcome
    if not is_unlike or outcome is not Outcome.SAME_FAILURE:
        progress.note(sentences.also_ran(build.words, outcome))
        return None
    progress.concluded(Conclusion(Verdict.REPRODUCED, sentences.on_their_build(build.words), baseline))
    if baseline.can_be_seen_gone and (good := try_the_newest_code(runner, baseline, package, progress, commit)):
        progress.update(regression_test=regression_test(runner, baseline, experiment.program, good, run))
    return baseline


def _commit(runner: Runner, case: Case, baseline: Baseline, package: str, stated: str) -> _Build | None:
    if not (project := project_of(runner, baseline, package)) or baseline.variations.is_heavy(
        baseline.run.lock, package
    ):
        return None
    named = (found := _COMMIT_IN_A_VERSION.search(stated)) and project.resolve(found[1])
    if not (commit := named or project.main_on(case.reported_at)):
        return None
    lock, words = project.lock_near(commit, baseline), sentences.their_commit(package, commit, is_named=bool(named))
    return _Build(lock, Pin(package, lock.packages[package], commit), words)


def _nightly(runner: Runner, case: Case, baseline: Baseline, package: str, stated: str) -> _Build | None:
    try:
        version, lock = Version(stated), baseline.run.lock
    except InvalidVersion:
        return None
    if not (build := nearest_nightly(runner, package, version, case.reported_at, lock.python)):
        return None
    words = sentences.their_nightly(package, str(build.version), is_named=build.version == version)
    return _Build(lock, Pin(package, str(build.version)), words)
