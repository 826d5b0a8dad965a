"""What a proposer gives the verifier."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Protocol

from app.domain.requirement import Requirement
from app.domain.run import Run
from workers.investigation.baseline import Baseline


class Backing(Enum):
    """What speaks for a candidate, which decides whether it is suggested when no run could try it."""

    NOTHING = auto()
    BOUNDARY = auto()
    KNOWN_ISSUE = auto()


@dataclass(frozen=True)
class Candidate:
    """A change to the reporter's packages, Python or script. Mere advice is not one that `can_be_tried`.

    `otherwise` is given the run on which it failed, and says what to try in its place.
    With `or_later`, its pin is recommended as a lower bound, as the newest release passes too.
    """

    summary: str
    requirements: tuple[Requirement, ...] = ()
    python: str | None = None
    script: str | None = None
    known_issue: str | None = None
    backing: Backing = Backing.NOTHING
    otherwise: Callable[[Run], Iterable["Candidate"]] = lambda _: ()
    can_be_tried: bool = True
    replaces_advice: bool = False
    or_later: bool = False


class Proposer(Protocol):
    def propose(self, baseline: Baseline) -> Iterable[Candidate]:
        """The likeliest first. A proposer runs no candidate: one verifier judges them all."""


def first_that_works(candidates: list[Candidate]) -> list[Candidate]:
    """One candidate that falls back on the others in turn."""
    return [replace(first, otherwise=lambda _: candidates[1:]) for first in candidates[:1]]
