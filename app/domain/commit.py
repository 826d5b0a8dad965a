"""Commits of a project, and what running them showed."""

import datetime
import re
from dataclasses import dataclass

from app.domain.run import Outcome

MAX_CANDIDATES = 4
REFERENCE = re.compile(r"#\d{1,9}|\w[\w./+-]{0,200}")
"""A pull request, or a name that git cannot take for an option or an expression."""


@dataclass(frozen=True)
class Commit:
    """`pull` is the number of its pull request. For a backport, that is of the commit which it is a `backport_of`."""

    sha: str
    subject: str
    date: datetime.date
    pull: int | None = None
    url: str | None = None
    backport_of: str | None = None


@dataclass(frozen=True)
class TriedCommit:
    """The main branch or a candidate, by the `name` that it was asked for. `sha` is None where that names nothing.

    A nightly or a pre-release that stands for the main branch `is_a_build`, and is named with its version.
    `cause` says why there was no telling run. A candidate has its `base`, and a main branch that passes the commit
    that it was `fixed_by`.
    """

    name: str
    sha: str | None
    outcome: Outcome
    run: str | None = None
    cause: str | None = None
    base: "TriedCommit | None" = None
    fixed_by: Commit | None = None
    is_a_build: bool = False


def is_patch(candidate: str) -> bool:
    return "\n" in candidate.strip()
