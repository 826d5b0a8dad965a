"""What a search can vary: a package's releases, Pythons, or the day as of which dependencies are resolved."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from datetime import timedelta
from enum import Enum, auto

from packaging.version import Version

from app.distributions import distribution_of
from app.domain.observed import Ending
from app.domain.requirement import Requirement
from app.domain.run import Purpose, Run
from app.replies.phrases import PYTHON
from workers.environments.request import EnvironmentRequest, end_of
from workers.investigation.baseline import Baseline
from workers.investigation.bisect.search import Point, Search
from workers.investigation.bisect.timeline import final_releases, series
from workers.investigation.bisect.variations import version_in
from workers.investigation.reproduce.obstacles import missing_module
from workers.investigation.running.runner import Runner
from workers.investigation.running.trials import Trial
from workers.investigation.symptoms.symptom import Presence

# Older releases seldom install or run on the Pythons at hand.
_HORIZON = timedelta(days=7 * 365)
_MAX_UNDECLARED = 3
_SMALL_BYTES = 2**20
LEGACY_SETUPTOOLS = Requirement("setuptools", "<81")
"""Old code expects `pkg_resources`, which later releases lack."""

Requests = list[EnvironmentRequest]


def lacks_pkg_resources(run: Run) -> bool:
    return run.ending is Ending.FAILED and "No module named 'pkg_resources'" in run.output


class Others(Enum):
    """What becomes of the other packages while one is varied."""

    OF_ITS_TIME = auto()
    HELD = auto()
    HELD_IF_THAT_WORKS = auto()


class Axis(ABC):
    """`points` are oldest first, and `runs` are by their indexes. A kind of axis only says how a point is built."""

    subject: str | None = None

    def __init__(self, runner: Runner, baseline: Baseline, points: Sequence[Point], known: Mapping[str, Run]) -> None:
        """`known` has runs by the names of their points, with the one that searches start from first."""
        indexes = {point.name: index for index, point in enumerate(points)}
        self.points = points
        self.runs = {indexes[name]: run for name, run in known.items()}
        self.origin = next(iter(self.runs))
        self.purpose = Purpose.MATRIX
        self._runner = runner
        self._baseline = baseline

    @abstractmethod
    def ways(self, point: Point) -> list[Requests]:
        """The ways to build the point, best first. The next is tried when a run tells nothing."""

    def search(self, *, newer: bool, judge: Callable[[Run], Presence] | None = None) -> Search:
        judge = judge or self._baseline.judge

        def judge_point(index: int, ahead: Sequence[int]) -> Presence | None:
            if index not in self.runs:
                with self.expecting(ahead):
                    self._run(index)
            return judge(self.runs[index]) if index in self.runs else None

        search = Search(self.points, self.origin, judge_point, newer=newer)
        search.assume({index: judge(run) for index, run in self.runs.items() if index != self.origin})
        return search

    def expecting(self, indexes: Iterable[int | None]) -> AbstractContextManager[None]:
        fresh = (self.points[index] for index in indexes if index is not None and index not in self.runs)
        return self._runner.expecting([self._trial(self.ways(point)[0]) for point in fresh], surely=False)

    def _trial(self, requests: Requests) -> Trial:
        return Trial(self._baseline.experiment, requests, self.purpose, self.subject)

    def _run(self, index: int) -> None:
        for requests in self._attempts(index):
            [run] = self._runner.run_all([self._trial(requests)])
            if run.ending is Ending.OVER_BUDGET:
                self.runs.pop(index, None)
                return
            if index not in self.runs or run.ending is not Ending.UNBUILDABLE:
                self.runs[index] = run

    def _attempts(self, index: int) -> Iterator[Requests]:
        """Each is run, and kept in `runs`, before the next is asked for."""
        for requests in self.ways(self.points[index]):
            yield requests
            for _ in range(_MAX_UNDECLARED):
                if not (extra := self._undeclared(self.runs[index])) or extra in requests[0].requirements:
                    break
                requests = [replace(each, requirements=(*each.requirements, extra)) for each in requests]
                yield requests
            run = self.runs[index]
            if self._baseline.judge(run) is not Presence.UNKNOWN or run.ending is Ending.TIMED_OUT:
                return

    def _undeclared(self, run: Run) -> Requirement | None:
        """A package that an old release imports without declaring it, and that the reporter's release brings in."""
        if lacks_pkg_resources(run):
            return LEGACY_SETUPTOOLS
        module = missing_module(run) if run.failure and run.failure.library_frames else None
        package = distribution_of(module) if module else None
        is_lacking = package in self._baseline.run.lock.packages and package not in run.lock.packages
        return Requirement(package) if package and is_lacking else None


class VersionAxis(Axis):
    """The releases of a package, or the minor versions of Python, around the run `start`."""

    subject: str

    def __init__(
        self, runner: Runner, baseline: Baseline, subject: str, others: Others, start: Run, *known: Run
    ) -> None:
        self.subject = subject
        self._lock = start.lock
        self._others = others
        self._variations = baseline.variations
        runs = {Version(version_in(run.lock, subject)): run for run in (start, *known)}
        usable = (self._pythons() if subject == PYTHON else self._releases()) | dict.fromkeys(runs, True)
        names = {version: str(version) for version in usable}
        points = [Point(names[version], series(version), usable[version]) for version in sorted(usable)]
        super().__init__(runner, baseline, points, {names[version]: run for version, run in runs.items()})

    def ways(self, point: Point) -> list[Requests]:
        held = self._variations.with_release_on_any_python(self._lock, self.subject, point.name)
        if self.subject == PYTHON or self._others is Others.HELD:
            return [held]
        of_its_time = self._variations.of_its_time(self.subject, point.name, self._lock.python)
        if self._others is Others.HELD_IF_THAT_WORKS:
            return [held, of_its_time]
        return [of_its_time, self._variations.of_its_time(self.subject, point.name, None)]

    def try_together(self, good: int, bad: int) -> dict[int, Presence]:
        """Run two releases with all else the same. Only if they are good and bad do the runs stand for them."""
        # Where the subject is alone, any two of its releases have all else the same.
        if self.subject == PYTHON or good in self.runs or len(self._lock.pins) == 1:
            return {}
        if not (lock := self._runner.lock_of(way := self._first_way(good))):
            return {}
        trials = {good: self._trial(way)}
        if bad not in self.runs:
            trials[bad] = self._trial(self._variations.with_release(lock, self.subject, self.points[bad].name))
        runs: dict[int, Run] = {}
        with self._runner.expecting(list(trials.values())[1:], surely=False):
            for index, trial in trials.items():
                [runs[index]] = self._runner.run_all([trial])
                if self._baseline.judge(runs[index]) is not (Presence.ABSENT if index == good else Presence.PRESENT):
                    return {}
        self.runs |= runs
        return {index: self._baseline.judge(run) for index, run in runs.items()}

    def _first_way(self, index: int) -> Requests:
        """Among small packages, the reporter's own lock is cheap to try, and a fix has to be verified there anyway."""
        point, variations = self.points[index], self._variations
        if all(variations.size_of(self._lock, name) <= _SMALL_BYTES for name in self._lock.packages):
            return variations.with_release_on_any_python(self._lock, self.subject, point.name)
        return self.ways(point)[0]

    def _pythons(self) -> dict[Version, bool]:
        """Minor versions that are not installed here stay on the axis, so that a gap is never called exact."""
        at_hand = self._variations.lab.pythons()
        wanted = {requirement.name for requirement in self._variations.requirements}
        releases = [self._variations.release(pin.name, pin.version) for pin in self._lock.pins if pin.name in wanted]
        pythons = (f"3.{minor}" for minor in range(Version(at_hand[0]).minor, Version(at_hand[-1]).minor + 1))
        return {
            Version(python): python in at_hand and all(release.wheel_for(python) for release in releases)
            for python in pythons
        }

    def _releases(self) -> dict[Version, bool]:
        lab = self._variations.lab
        born = self._variations.release(self.subject, version_in(self._lock, self.subject)).uploaded
        return {
            Version(release.version.public): not release.yanked and any(map(release.wheel_for, lab.pythons()))
            for release in final_releases(lab.releases(self.subject))
            if not (born and release.uploaded) or born - _HORIZON <= release.uploaded <= self._variations.today
        }


class DateAxis(Axis):
    """The days between the cut-offs of two runs, with the script's own packages fixed where both agree on them."""

    def __init__(self, runner: Runner, baseline: Baseline, bad: Run, good: Run) -> None:
        assert bad.lock.cutoff
        assert good.lock.cutoff
        ends = bad.lock.cutoff.date(), good.lock.cutoff.date()
        days = (min(ends) + timedelta(days) for days in range((max(ends) - min(ends)).days + 1))
        self._days = {day.isoformat(): day for day in days}
        self._python = bad.lock.python
        wanted = {requirement.name for requirement in baseline.variations.requirements}
        same = good.lock.packages.items() & bad.lock.packages.items()
        self._pins = tuple(pin for pin in sorted(same) if pin[0] in wanted)
        known = {ends[0].isoformat(): bad, ends[1].isoformat(): good}
        super().__init__(runner, baseline, list(map(Point, self._days)), known)
        self.purpose = Purpose.BISECT

    def ways(self, point: Point) -> list[Requests]:
        requirements = self._baseline.variations.requirements
        return [[EnvironmentRequest(self._python, requirements, end_of(self._days[point.name]), self._pins)]]
