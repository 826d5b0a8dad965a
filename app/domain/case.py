"""What is handed to an investigation."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date

from app.domain.reading import Reading

MAX_MATRIX_CELLS = 16


@dataclass(frozen=True)
class Case:
    """`today` is the day of submission (UTC), kept so that a resumed investigation asks the same questions.

    `matrix` maps `python` or normalised package names to valid versions, with at most `MAX_MATRIX_CELLS`
    combinations. A `trusted` case (the command line, a key holder) may install packages beyond the open list.
    `project` is the distribution that the report is about, where the caller knows it.
    `candidates` are branches, commits, pull requests and patches to try. `new_release`, such as `gadget 2.3`, is the
    one for whose sake the service ran the report again.
    """

    reading: Reading
    reported_at: date
    today: date
    matrix: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    trusted: bool = False
    project: str | None = None
    candidates: tuple[str, ...] = ()
    new_release: str | None = None
