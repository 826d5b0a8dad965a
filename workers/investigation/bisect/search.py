"""Searches an axis for the place where a symptom goes away. Pure: it works on indexes, and a callback judges them."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from workers.investigation.symptoms.symptom import Presence

_MAX_UNKNOWN = 6
_MAX_FILL = 12
_MAX_UNKNOWN_IN_A_ROW = 3
_STEPS = (1, 3, 9, 27)
_LEVELS_AHEAD = 3

Judge = Callable[[int, Sequence[int]], Presence | None]
"""Is given a point, and those that may be asked for next. Gives None when it has no budget, which ends the search."""


@dataclass(frozen=True)
class Point:
    """A release, a Python or a day. Most changes come with a new `series`. Only a `usable` point is ever tried."""

    name: str
    series: Hashable = None
    usable: bool = True


@dataclass(frozen=True)
class Bracket:
    """Indexes of points. `skipped` are those between the two that could not be tested."""

    good: int
    bad: int
    skipped: tuple[int, ...]

    @property
    def exact(self) -> bool:
        return abs(self.good - self.bad) == 1


class Search:
    """Leads away from `origin`, which is bad, towards older or newer `points`.

    Within, a *place* is a distance from the origin.
    """

    def __init__(self, points: Sequence[Point], origin: int, judge: Judge, *, newer: bool) -> None:
        self._indexes = range(origin, len(points)) if newer else range(origin, -1, -1)
        self._judge = judge
        self._stopped = False
        self._seen = {0: Presence.PRESENT}
        self.line = line = [points[index] for index in self._indexes]
        self._unusable = {place for place, point in enumerate(line) if place and not point.usable}
        self._usable = [place for place in range(len(line)) if place not in self._unusable]
        # The latest point of each series stands for it.
        latest = {line[place].series: place for place in sorted(self._usable, key=self._indexes.__getitem__)}
        self._landmarks = sorted(place for place in latest.values() if place)
        self._edges = {
            p for pair in pairwise(self._usable) if line[pair[0]].series != line[pair[1]].series for p in pair
        }

    @property
    def is_uniform(self) -> bool:
        """Whether all that was tried is bad in the same way."""
        return set(self._seen.values()) == {Presence.PRESENT}

    def assume(self, known: Mapping[int, Presence]) -> None:
        self._seen |= {self._indexes.index(index): seen for index, seen in known.items() if index in self._indexes}

    @property
    def farthest(self) -> int | None:
        return self._indexes[self._landmarks[-1]] if self._landmarks else None

    @property
    def galloped(self) -> list[int]:
        """The points that a gallop would try."""
        return [self._indexes[place] for place in dict.fromkeys(self._series_at(_STEPS))]

    def sides_of(self, place: int) -> tuple[int, int] | None:
        """The indexes of the point at that place and of the one before it, if the boundary can still lie there."""
        span = self._span()
        if span and not span[0] < place <= span[1]:
            return None
        return self._indexes[place], self._indexes[self._usable[self._usable.index(place) - 1]]

    def try_guess(self, place: int, *, exact: bool) -> bool:
        """Whether the point at that place is good and, if the guess is `exact`, the one before it bad."""
        if not (sides := self.sides_of(place)):
            return False
        before = [self._indexes.index(sides[1])] if exact else []
        self._test(place, before)
        if self._seen.get(place) is not Presence.ABSENT:
            return False
        for each in before:
            self._test(each, ())
        return all(self._seen.get(each, Presence.UNKNOWN).is_bad for each in before)

    def try_nearest(self) -> None:
        self._sample(self._usable[1:2])

    def try_farthest(self) -> None:
        self._sample(self._landmarks[-1:])

    def gallop(self, steps: Iterable[int] = _STEPS) -> None:
        """Try the series at those distances, until one is good or two in a row tell nothing."""
        self._sample(self._series_at(steps), give_up_after=2)

    def fill(self, *, to_the_end: bool) -> None:
        """Try the series that a gallop stepped over: a feature may have come and gone between two of its steps.

        Unless `to_the_end`, stop where several in a row tell nothing: the script is then not written for them.
        """
        rest = [place for place in self._landmarks if place not in self._seen]
        spread = rest[:: -(-len(rest) // _MAX_FILL)] if rest else []
        self._sample(spread, give_up_after=None if to_the_end else _MAX_UNKNOWN_IN_A_ROW)

    def narrow(self, enough: Callable[[Bracket], bool] = lambda _: False) -> None:
        """Bisect between the nearest good point and the bad one before it, to the end or until that is `enough`."""
        while not self._stopped and (span := self._span()) and not enough(self._bracket(*span)):
            unknown = sum(place in self._seen for place in range(span[0] + 1, span[1]))
            if unknown >= _MAX_UNKNOWN or not (places := self._splits(*span)):
                return
            self._test(places[0], places[1:])

    def bracket(self) -> Bracket | None:
        """The range reached."""
        return self._bracket(*span) if (span := self._span()) else None

    def _series_at(self, steps: Iterable[int]) -> list[int]:
        return [self._landmarks[min(step, len(self._landmarks)) - 1] for step in steps if self._landmarks]

    def _bracket(self, bad: int, good: int) -> Bracket:
        skipped = (self._indexes[p] for p in range(bad + 1, good) if p in self._seen or p in self._unusable)
        return Bracket(self._indexes[good], self._indexes[bad], tuple(sorted(skipped)))

    def _splits(self, bad: int, good: int) -> list[int]:
        """The place to try between the two, and then those that its outcome may lead to, level by level."""
        spans, places = [(bad, good)], []
        for _ in range(_LEVELS_AHEAD):
            halved = [(near, place, far) for near, far in spans if (place := self._split(near, far))]
            places += [place for _, place, _ in halved]
            spans = [half for near, place, far in halved for half in ((near, place), (place, far))]
        return places

    def _split(self, near: int, far: int) -> int | None:
        between = range(near + 1, far)
        untested = [place for place in between if place not in self._seen and place not in self._unusable]
        known = [near, far, *(place for place in between if place in self._seen)]
        candidates = [place for place in untested if place in self._edges] or untested
        return max(candidates, key=lambda place: min(abs(place - each) for each in known), default=None)

    def _sample(self, places: Sequence[int], give_up_after: int | None = None) -> None:
        """Stop at a good place, or where so many in a row before the next tell nothing."""
        for number, place in enumerate(places):
            nearer = [self._seen[each] for each in sorted(self._seen) if each < place]
            if self._span() or (give_up_after and set(nearer[-give_up_after:]) == {Presence.UNKNOWN}):
                return
            self._test(place, places[number + 1 :])

    def _test(self, place: int, ahead: Sequence[int]) -> None:
        if self._stopped or place in self._seen:
            return
        fresh = [self._indexes[each] for each in dict.fromkeys(ahead) if each != place and each not in self._seen]
        if (seen := self._judge(self._indexes[place], fresh)) is None:
            self._stopped = True
        else:
            self._seen[place] = seen

    def _span(self) -> tuple[int, int] | None:
        good = min((place for place, seen in self._seen.items() if seen is Presence.ABSENT), default=None)
        if good is None:
            return None
        return max(place for place, seen in self._seen.items() if seen.is_bad and place < good), good
