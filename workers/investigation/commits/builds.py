"""Nightlies and pre-releases, which stand in for commits where there is no repository or no time to build one."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, date, datetime
from operator import attrgetter

from packaging.version import Version

from app.domain.commit import TriedCommit
from app.domain.environment import Pin
from app.domain.findings import Change
from app.domain.observed import Ending
from app.domain.run import Purpose, Run
from app.replies.phrases import release_name
from workers.environments.releases import Release
from workers.investigation.baseline import Baseline
from workers.investigation.bisect.culprits import Culprit
from workers.investigation.bisect.search import Point, Search
from workers.investigation.bisect.timeline import final_releases
from workers.investigation.commits.project import lock_of, run_build, tried
from workers.investigation.running.runner import Runner
from workers.investigation.symptoms.symptom import Presence


def on_the_newest_build(runner: Runner, baseline: Baseline, package: str) -> tuple[TriedCommit, Run] | None:
    """None unless there is one that is ahead of every release."""
    own, listed = baseline.run.lock, [each for each in runner.lab.releases(package) if not each.yanked]
    today = baseline.variations.today
    finals = [each.version for each in final_releases(listed) if (each.uploaded or today) <= today]
    # A heavy package's pre-release is a download that only its operator's nightly index asks for.
    builds = [*_nightlies(runner, package), *([] if baseline.variations.is_heavy(own, package) else listed)]
    ahead = [each for each in builds if finals and each.version > finals[-1] and (each.uploaded or today) <= today]
    if not ahead:
        return None
    lock = lock_of(package, str(finals[-1]), baseline)
    if not (
        newest := max((each for each in ahead if each.wheel_for(lock.python)), key=attrgetter("version"), default=None)
    ):
        return None
    run = run_build(runner, baseline, lock, Pin(package, str(newest.version)), Purpose.MATRIX)
    return replace(tried(release_name(package, str(newest.version)), None, run), is_a_build=True), run


def nearest_nightly(runner: Runner, package: str, stated: Version, day: date, python: str) -> Release | None:
    """Of those on the way to the same release: the last that is no later than the stated one, or else the first."""
    builds = [each for each in _nightlies(runner, package) if each.wheel_for(python)]
    alike = [each for each in builds if Version(each.version.base_version) == Version(stated.base_version)]
    same = [
        each
        for each in alike
        if each.version.public == stated.public and (stated.dev or stated.local == each.version.local)
    ]
    # `2.1.0.dev0` stands for every build of those months, so the report's day says more.
    earlier = [each for each in alike if (each.version <= stated if stated.dev else _day(each) <= day)]
    return next(iter(same or earlier[::-1] or alike), None)


def between_nightlies(runner: Runner, baseline: Baseline, culprit: Culprit) -> tuple[str, str] | None:
    """The two builds between a boundary's releases at which the outcome changes, the older first."""
    boundary, is_fix = culprit.boundary, culprit.boundary.change is Change.FIXED
    older, newer = sorted(map(Version, (boundary.good, boundary.bad)))
    lock = (culprit.good if is_fix else culprit.bad).lock
    builds = [each for each in _nightlies(runner, boundary.package) if older < each.version < newer]
    if not (builds := [each for each in builds if each.wheel_for(lock.python)]):
        return None

    def judge(index: int, _ahead: Sequence[int]) -> Presence | None:
        run = run_build(runner, baseline, lock, Pin(boundary.package, names[index]), Purpose.BISECT)
        return None if run.ending is Ending.OVER_BUDGET else baseline.judge(run)

    names = [str(older), *(str(each.version) for each in builds), str(newer)]
    bad_end, good_end = (0, len(names) - 1) if is_fix else (len(names) - 1, 0)
    search = Search(list(map(Point, names)), bad_end, judge, newer=is_fix)
    search.assume({good_end: Presence.ABSENT})
    search.narrow()
    bracket = search.bracket()
    assert bracket
    first, last = sorted((bracket.good, bracket.bad))
    return (names[first], names[last]) if last - first < len(names) - 1 else None


def _nightlies(runner: Runner, package: str) -> Sequence[Release]:
    return runner.lab.nightlies(package) if runner.settings.nightly_indexes else ()


def _day(build: Release) -> date:
    return (build.uploaded or datetime.max.replace(tzinfo=UTC)).date()
