"""Finds the release that brought a symptom and the release that ends it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain

from packaging.version import Version

from app.domain.findings import Boundary, Change
from app.domain.run import Purpose, Run
from app.replies import verdicts
from app.replies.phrases import PYTHON
from workers.investigation.baseline import Baseline
from workers.investigation.bisect.attribution import Attribution, Confirmation
from workers.investigation.bisect.axes import Others, Requests, VersionAxis
from workers.investigation.bisect.clues import clue_in, guess_from_source
from workers.investigation.bisect.guesses import Guess, guesses_in
from workers.investigation.bisect.search import Search
from workers.investigation.bisect.variations import differences, version_in
from workers.investigation.reproduce.probes import is_about_a_name
from workers.investigation.running.budget import Budget
from workers.investigation.running.runner import Runner
from workers.investigation.symptoms.symptom import Presence
from workers.investigation.symptoms.warns import Warns

SHARE_FOR_SEARCH = 0.75

_QUICK_SECONDS = 0.25


@dataclass(frozen=True)
class Culprit:
    boundary: Boundary
    good: Run
    bad: Run


@dataclass
class Culprits:
    """What a hunt reached. `tried` are the runs that judged releases, by what they varied.

    `passing` is a run that passed, where no single package explains why. `flaky` is one that a rerun contradicted,
    which voids the rest. `spent` names the budget that cut the hunt short.
    """

    found: dict[Change, Culprit] = field(default_factory=dict)
    passing: Run | None = None
    tried: dict[str, list[Run]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    flaky: Run | None = None
    spent: str | None = None

    @property
    def runs(self) -> list[Run]:
        return list({run.id: run for runs in self.tried.values() for run in runs}.values())

    @property
    def boundaries(self) -> tuple[Boundary, ...]:
        return tuple(self.found[change].boundary for change in Change if change in self.found)


OnBoundaries = Callable[[tuple[Boundary, ...]], None]


def find_culprits(runner: Runner, baseline: Baseline, on_boundaries: OnBoundaries = lambda _: None) -> Culprits:
    """`on_boundaries` is told of those so far whenever one is confirmed."""
    with runner.budget(SHARE_FOR_SEARCH) as budget:
        return _Hunt(runner, baseline, budget, on_boundaries).hunt()


def try_the_newest(runner: Runner, baseline: Baseline) -> Culprits | None:
    """The runs on the newest release of each package that the failure points at. None if one of them passes."""
    with runner.budget(SHARE_FOR_SEARCH) as budget:
        return _Hunt(runner, baseline, budget, lambda _: None).try_the_newest()


class _Hunt:
    def __init__(self, runner: Runner, baseline: Baseline, budget: Budget, on_boundaries: OnBoundaries) -> None:
        self._on_boundaries = on_boundaries
        self._runner = runner
        self._baseline = baseline
        self._budget = budget
        self._variations = baseline.variations
        self._attribution = Attribution(runner, baseline)
        self._result = Culprits()
        self._axes: list[VersionAxis] = []
        # Each other release of such a package is a download of gigabytes.
        self._heavy = self._variations.heavy_packages(baseline.run.lock)

    def hunt(self) -> Culprits:
        suspects, result = self._baseline.suspects, self._result
        for suspect in suspects if self._heavy else dict.fromkeys([*suspects, PYTHON]):
            if not self._must_stop and (not (result.found or result.passing) or self._may_have_adapted(suspect)):
                self._examine(suspect)
        if result.found and not self._must_stop and self._baseline.run.seconds < _QUICK_SECONDS:
            # Chance may hide in a library. Where that costs little, look for it once more.
            good = next(iter(result.found.values())).good
            result.flaky = self._attribution.first_flaky(self._baseline.run, good, repeat=2)
        for axis in self._axes:
            result.tried.setdefault(axis.subject, []).extend(axis.runs.values())
        result.spent = self._budget.spent
        return result

    def try_the_newest(self) -> Culprits | None:
        start, suspects = self._baseline.run, [each for each in self._baseline.suspects if each != PYTHON]
        in_frames = {frame.package for frame in start.failure.library_frames} if start.failure else set()
        for suspect in (each for each in suspects if each in in_frames or each == suspects[0]):
            axis = self._axis(suspect, self._others(suspect), start)
            if self._newest_passes(axis):
                return None
            is_newest = axis.search(newer=True).farthest in (None, axis.origin)
            self._result.tried[suspect] = [run for run in axis.runs.values() if is_newest or run is not start]
        return self._result

    @property
    def _must_stop(self) -> bool:
        return bool(self._budget.spent or self._result.flaky)

    def _may_have_adapted(self, suspect: str) -> bool:
        """When a new Python breaks a library, upgrading the library is a better fix than going back."""
        failure = self._baseline.run.failure
        blamed = [culprit.boundary.package for culprit in self._result.found.values()]
        return blamed == [PYTHON] and bool(failure and suspect in {frame.package for frame in failure.library_frames})

    def _others(self, suspect: str) -> Others:
        if self._heavy:
            return Others.OF_ITS_TIME if suspect in self._heavy else Others.HELD
        is_alone = {requirement.name for requirement in self._variations.requirements} <= {suspect}
        return Others.OF_ITS_TIME if is_alone else Others.HELD_IF_THAT_WORKS

    def _examine(self, suspect: str) -> None:
        start, others = self._baseline.run, self._others(suspect)
        older, newer = (self._axis(suspect, others, start) for _ in range(2))
        guessed = Change.BROKE not in self._result.found and self._follow_guesses(older, older.search(newer=False))
        if guessed:
            self._explore(older, newer=False, foretold=True)
        of_its_time = None if suspect == PYTHON or guessed or self._result.found else self._control(suspect)
        # The first run is made here, and the others beside it.
        ahead = [newer.search(newer=True).farthest] if of_its_time else []
        ahead += [] if Change.BROKE in self._result.found or guessed else older.search(newer=False).galloped
        with older.expecting(ahead):
            control = of_its_time and self._runner.run(self._baseline.experiment, of_its_time, Purpose.CONFIRM)
            if control and self._baseline.judge(control) is Presence.ABSENT:
                # The same release passes with the dependencies of its time, so one of those is to blame.
                self._axes.remove(older)
                self._blame(control, start)
                older, newer = (self._axis(suspect, Others.HELD, start) for _ in range(2))
            order = [(Change.FIXED, newer), *([] if guessed else [(Change.BROKE, older)])]
            # A later release that passes is what the reporter most needs to hear of.
            for change, axis in order if self._newest_passes(newer) else order[::-1]:
                if change not in self._result.found and not self._must_stop:
                    self._explore(axis, newer=axis is newer)

    def _newest_passes(self, axis: VersionAxis) -> bool:
        search = axis.search(newer=True)
        if Change.FIXED not in self._result.found and not self._must_stop:
            search.try_farthest()
        return search.bracket() is not None

    def _control(self, suspect: str) -> Requests | None:
        """The reporter's release with the dependencies of its time, unless that is what they have."""
        lock = self._baseline.run.lock
        requests = self._variations.of_its_time(suspect, version_in(lock, suspect), lock.python)
        kept = tuple((name, version_in(lock, name)) for name in self._heavy if name != suspect)
        requests = [replace(request, pins=request.pins + kept) for request in requests]
        then = self._runner.lock_of(requests)
        return None if then and then.digest == lock.digest else requests

    def _follow_guesses(self, axis: VersionAxis, search: Search) -> bool:
        """Whether runs bore out a guess at the very release. The source is read only where no other guess holds."""
        for guess in chain(self._baseline.guesses, self._from_the_failure(axis, search)):
            place = guess.first_good(axis.subject, search.line)
            if place and guess.exact and (sides := search.sides_of(place)):
                search.assume(axis.try_together(*sides))
            if place and search.try_guess(place, exact=guess.exact) and guess.exact:
                return True
        return False

    def _from_the_failure(self, axis: VersionAxis, search: Search) -> Iterator[Guess]:
        symptom, run, bracket = self._baseline.symptom, self._baseline.run, search.bracket()
        failure = symptom.warning_in(run) if isinstance(symptom, Warns) else run.failure
        if failure and axis.subject == (failure.package or self._baseline.suspects[0]):
            yield from guesses_in(failure.message, axis.subject)
        if (clue := clue_in(failure)) and axis.subject != PYTHON and not (bracket and bracket.exact):
            yield from filter(None, [guess_from_source(self._variations, clue, axis.subject, search.line, run.lock)])

    def _axis(self, subject: str, others: Others, start: Run, *known: Run) -> VersionAxis:
        self._axes.append(VersionAxis(self._runner, self._baseline, subject, others, start, *known))
        return self._axes[-1]

    def _explore(self, axis: VersionAxis, *, newer: bool, foretold: bool = False) -> None:
        search = axis.search(newer=newer)
        frugal = axis.subject in self._heavy
        thorough = not self._result.found and is_about_a_name(self._baseline.run.failure)
        if newer:
            search.try_farthest()
            if not search.is_uniform:
                foretold = self._follow_guesses(axis, search)
        if thorough or (not frugal and (not newer or not search.is_uniform)):
            search.gallop()
        elif not newer:
            search.gallop((1, 4))
        elif not (frugal or self._result.found):
            search.gallop((1,))
        if not frugal and (thorough or not (search.is_uniform or self._result.found)):
            search.fill(to_the_end=thorough)
        if culprit := self._narrow(axis, search):
            # The last good release is next asked whether it announced the change.
            asks_for_warnings = not (newer or culprit.good.warned or isinstance(self._baseline.symptom, Warns))
            then = [self._baseline.with_all_warnings(culprit.good)] if asks_for_warnings else []
            confirmation = self._attribution.confirm(axis.subject, culprit.good, culprit.bad, then, foretold=foretold)
            if isinstance(confirmation, Run):
                self._result.flaky = confirmation
            elif confirmation is Confirmation.REFUTED:
                self._blame(culprit.good, culprit.bad)
            else:
                self._keep(culprit, confirmed=confirmation is Confirmation.CONFIRMED)

    def _narrow(self, axis: VersionAxis, search: Search) -> Culprit | None:
        axis.purpose = Purpose.BISECT
        search.narrow()
        if not (bracket := search.bracket()):
            return None
        change = Change.BROKE if bracket.good < bracket.bad else Change.FIXED
        good, bad, *skipped = (axis.points[i].name for i in (bracket.good, bracket.bad, *bracket.skipped))
        boundary = Boundary(axis.subject, good, bad, change, bracket.exact, tuple(skipped))
        return Culprit(boundary, axis.runs[bracket.good], axis.runs[bracket.bad])

    def _blame(self, good: Run, bad: Run) -> None:
        """Find what makes the difference between two locks, and bisect that with the rest held."""
        if flaky := self._attribution.first_flaky(good):
            self._result.flaky = flaky
            return
        swap = self._attribution.find_swap(good, bad)
        if not swap and (isolated := self._attribution.isolate(good, bad)):
            bad, swap = isolated, self._attribution.find_swap(good, isolated)
        if swap:
            subject, passing = swap
            newer = Version(version_in(passing.lock, subject)) > Version(version_in(bad.lock, subject))
            axis = self._axis(subject, Others.HELD, bad, passing)
            self._follow_guesses(axis, search := axis.search(newer=newer))
            if culprit := self._narrow(axis, search):
                self._result.flaky = self._attribution.first_flaky(culprit.good, culprit.bad)
                if not self._result.flaky:
                    self._keep(culprit, confirmed=False)
        elif not self._result.found and not self._budget.spent:
            self._result.passing = good

    def _keep(self, culprit: Culprit, *, confirmed: bool) -> None:
        boundary = culprit.boundary
        if boundary.change in self._result.found:
            return
        self._result.found[boundary.change] = replace(culprit, boundary=self._with_its_releases(culprit))
        others = [name for name in differences(culprit.good.lock, culprit.bad.lock) if name != boundary.package]
        if others and not confirmed:
            self._result.notes.append(verdicts.not_ruled_out(boundary, others))
        self._on_boundaries(self._result.boundaries)

    def _with_its_releases(self, culprit: Culprit) -> Boundary:
        """With their dates, and the newer one's links to its changes."""
        boundary, package = culprit.boundary, culprit.boundary.package
        if package == PYTHON:
            return boundary
        good, bad = (self._variations.release(package, each).uploaded for each in (boundary.good, boundary.bad))
        newer = (culprit.good if boundary.change is Change.FIXED else culprit.bad).lock
        links = self._runner.lab.change_links(package, newer.packages[package], newer.python)
        return replace(boundary, good_date=good and good.date(), bad_date=bad and bad.date(), links=links)
