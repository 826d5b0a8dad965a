"""What the catalog says of a failure. All of it is inferred."""

from dataclasses import dataclass

from app.domain.rewrite import Rewrite


@dataclass(frozen=True)
class Remedy:
    """A fix as a known issue declares it. A run can verify one that has more than its summary.

    `rewrites` adapt a script to a release, and `recipes` name the patches for a mistake in it.
    """

    summary: str
    requirements: tuple[str, ...] = ()
    python: str | None = None
    rewrites: tuple[Rewrite, ...] = ()
    recipes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Match:
    """`affected` is the range of releases of `package` that have the issue, where it is not all."""

    id: str
    title: str
    cause: str
    confidence: float
    reasons: tuple[str, ...] = ()
    links: tuple[str, ...] = ()
    remedies: tuple[Remedy, ...] = ()
    package: str = ""
    affected: str = ""

    @property
    def is_about_releases(self) -> bool:
        return bool(self.affected or any(remedy.requirements or remedy.python for remedy in self.remedies))


@dataclass(frozen=True)
class Advice:
    """`matches` are confident and `related` only possible, each best first. `notes` say what matching lacked."""

    matches: tuple[Match, ...] = ()
    related: tuple[Match, ...] = ()
    hints: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
