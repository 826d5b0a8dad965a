"""What an investigation established by running code."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from app.domain.commit import Commit, TriedCommit
from app.domain.evidence import Evidence
from app.domain.failure import Failure
from app.domain.run import Device, Purpose
from app.domain.symptom import SymptomSummary


class Verdict(StrEnum):
    REPRODUCED = "reproduced"
    DIFFERENT_FAILURE = "different_failure"
    NOT_REPRODUCED = "not_reproduced"
    NEEDS_INFO = "needs_info"
    NEEDS_GPU = "needs_gpu"
    INCONCLUSIVE = "inconclusive"
    NOT_ATTEMPTED = "not_attempted"


class ScriptSource(StrEnum):
    REPORTER = "reporter"
    PROBE = "probe"


class Change(StrEnum):
    BROKE = "broke"
    FIXED = "fixed"


class Blame(StrEnum):
    """`LIBRARY` is a bug or a change in a release, and `ENVIRONMENT` versions that do not fit each other."""

    SCRIPT = "script"
    LIBRARY = "library"
    ENVIRONMENT = "environment"


@dataclass(frozen=True)
class Repair:
    summary: str
    diff: str


@dataclass(frozen=True)
class Boundary:
    """Releases of `package` (or minor versions of `python`) between which the outcome changes.

    `exact` when no release lies between them. `skipped` are releases between them that could not be tested.
    `links` are where the package's metadata says that its changes are listed. `nightlies` are the two builds between
    which the outcome changes, the older first.
    """

    package: str
    good: str
    bad: str
    change: Change
    exact: bool
    skipped: tuple[str, ...] = ()
    good_date: date | None = None
    bad_date: date | None = None
    links: tuple[str, ...] = ()
    commit: Commit | None = None
    nightlies: tuple[str, str] | None = None


@dataclass(frozen=True)
class OutputChange:
    """Releases between which a statement's output changes, where nobody said which output is right.

    `before` is the older release, on which it `was`. `exact` when no release lies between them.
    It `is_later` when it came after the reporter's release.
    """

    package: str
    before: str
    after: str
    statement: str
    was: str
    now: str
    exact: bool = True
    is_later: bool = False
    commit: Commit | None = None
    nightlies: tuple[str, str] | None = None


@dataclass(frozen=True)
class Timing:
    """The time that the statements in question took on one release: the least of its runs, of which `run` is one."""

    package: str
    version: str
    seconds: float
    run: str


@dataclass(frozen=True)
class Verification:
    run: str
    device: Device
    script_source: ScriptSource


@dataclass(frozen=True)
class Fix:
    """Verified means that, with this fix applied, the script ran to the end without error and without its symptom."""

    summary: str
    known_issue: str | None = None
    requirements: tuple[str, ...] = ()
    python: str | None = None
    diff: str | None = None
    verified_on: Verification | None = None

    @property
    def verified(self) -> bool:
        return self.verified_on is not None


@dataclass(frozen=True)
class Shortfall:
    """A `budget` that ran out, such as `runs`, and the purposes of the runs that it refused."""

    budget: str
    left: tuple[Purpose, ...]


@dataclass(frozen=True)
class Findings:
    """An investigation's state so far; its runs are stored one by one, apart from this.

    `reason` explains the verdict in a sentence or two, and `notes` add what else the runs showed or what was
    left out. Both are plain text, with `code spans`, that may quote a reporter or a run.
    `run` is the id of the run that the verdict rests on. `failure` is what a script raised whose report showed none.
    `fixes` is the whole list, the catalog's unverified ones included, or None before that step.
    `reproducer` is a PEP 723 script: the minimal one once there is one.
    `symptom` is what the runs looked for. `changes` has the first after the reporter's release first, and `timings`
    are in version order. `main` is the run on the project's newest code. `was_announced` when the last good release
    warned of what broke.
    """

    verdict: Verdict | None = None
    reason: str = ""
    notes: tuple[str, ...] = ()
    device: Device = Device.CPU
    script_source: ScriptSource = ScriptSource.REPORTER
    run: str | None = None
    failure: Failure | None = None
    repairs: tuple[Repair, ...] = ()
    boundaries: tuple[Boundary, ...] = ()
    fixes: tuple[Fix, ...] | None = None
    minimal_script: str | None = None
    reproducer: str | None = None
    symptom: SymptomSummary | None = None
    changes: tuple[OutputChange, ...] = ()
    timings: tuple[Timing, ...] = ()
    blame: Blame | None = None
    evidence: Evidence | None = None
    main: TriedCommit | None = None
    candidates: tuple[TriedCommit, ...] = ()
    regression_test: str | None = None
    was_announced: bool = False
    shortfalls: tuple[Shortfall, ...] = ()

    @property
    def is_unfixed(self) -> bool:
        """Whether it is reproduced, and a release may yet fix it."""
        return self.verdict is Verdict.REPRODUCED and not self.boundary(Change.FIXED) and self.blame is not Blame.SCRIPT

    @property
    def suspects(self) -> tuple[str, ...]:
        """The packages whose releases change the outcome, then the one that the symptom points at."""
        changed = [each.package for each in self.boundaries] + [each.package for each in self.changes]
        return tuple(dict.fromkeys(filter(None, [*changed, self.symptom.package if self.symptom else None])))

    def boundary(self, change: Change) -> Boundary | None:
        return next((each for each in self.boundaries if each.change is change), None)
