"""Where a boundary is likely to be. A guess only orders runs, and is never reported. Pure."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from app.domain.advice import Advice
from app.domain.findings import Boundary, Change
from app.domain.reading import Reading
from app.replies.phrases import PYTHON
from workers.investigation.bisect.search import Point

_SINCE = re.compile(
    r"(?i)\b(?:(?:deprecated|removed|changed|renamed|moved) in|since|as of|starting (?:in|with|from))"
    r"(?: (?!python\b)[a-z][\w-]{0,30}){0,2} v?([0-9]{1,4}(?:\.[0-9]{1,4}){1,2})\b"
)
_MAX_MESSAGE = 1000
_MAX_NAMED = 2


@dataclass(frozen=True)
class Guess:
    """The versions of `package`, or of any, that are thought to be `bad`. An `exact` guess knows where they end."""

    package: str | None
    bad: SpecifierSet
    exact: bool = True

    def first_good(self, subject: str | None, line: Sequence[Point]) -> int | None:
        """Among points that lead away from a bad one."""
        bad = [self.bad.contains(point.name, prereleases=True) for point in line]
        if self.package not in (None, subject) or not bad[0]:
            return None
        return next((place for place, point in enumerate(line) if point.usable and not bad[place]), None)


def guesses_from(precedents: Sequence[Boundary], advice: Advice, reading: Reading) -> tuple[Guess, ...]:
    """The likeliest first: what runs found for a duplicate, what known issues say, and what the reporter does."""
    found = (
        Guess(each.package, SpecifierSet(f"{'>' if each.change is Change.BROKE else '<'}{each.good}"))
        for each in precedents
    )
    told = (
        Guess(None, SpecifierSet(f"!={version}{'.*' * (version.count('.') == 1)}"), exact=False)
        for version in reading.good_versions
    )
    return tuple(dict.fromkeys([*found, *_declared(advice), *told]))


def guesses_in(message: str, package: str) -> list[Guess]:
    """A message often names the release that it came with. The newest that can have done so is the likeliest."""
    named = sorted(set(map(Version, _SINCE.findall(message[:_MAX_MESSAGE]))), reverse=True)
    return [Guess(package, SpecifierSet(f">={version}")) for version in named[:_MAX_NAMED]]


def _declared(advice: Advice) -> Iterator[Guess]:
    for match in advice.matches:
        if match.affected:
            yield Guess(match.package, SpecifierSet(match.affected))
        yield from (Guess(PYTHON, SpecifierSet(f"!={each.python}"), False) for each in match.remedies if each.python)
