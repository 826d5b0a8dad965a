"""What the store takes and gives. Rows stay inside this package."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from datetime import date, datetime
from enum import StrEnum

from app.catalog import KnownIssue
from app.domain.action import ActionKind
from app.domain.advice import Advice
from app.domain.case import Case
from app.domain.failure import Failure
from app.domain.findings import Findings, Verdict
from app.domain.program import Files
from app.domain.reading import Kind, StatedEnvironment
from app.domain.run import Run

Mark = tuple[str, str]
"""A facet and a value under which a report is counted in its group."""


class Status(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"

    @property
    def ended(self) -> bool:
        return self in (Status.DONE, Status.FAILED)


class Queue(StrEnum):
    CPU = "cpu"
    GPU = "gpu"
    FORUMS = "forums"


@dataclass(frozen=True)
class Submission:
    """What a reporter sent, at first or in a follow-up. An empty or None field was left out.

    `masked` gives the kind of secret behind each stand-in that admission wrote.
    """

    text: str = ""
    script: str = ""
    traceback: str = ""
    requirements: tuple[str, ...] = ()
    python: str | None = None
    reported_at: date | None = None
    matrix: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    run: bool | None = None
    project: str | None = field(default=None, repr=False)
    expected: str = field(default="", repr=False)
    actual: str = field(default="", repr=False)
    files: Files = field(default=(), repr=False)
    command: str = field(default="", repr=False)
    # How its files were read, which their text no longer shows.
    notes: tuple[str, ...] = field(default=(), repr=False)
    masked: Mapping[str, str] = field(default_factory=dict, repr=False)
    candidates: tuple[str, ...] = field(default=(), repr=False)

    def __repr__(self) -> str:
        """Idempotency keys and tokens are derived from this, so a field marked `repr=False` shows only when set."""
        shown = (each.name for each in fields(self) if each.repr or getattr(self, each.name))
        return f"Submission({', '.join(f'{name}={getattr(self, name)!r}' for name in shown)})"


@dataclass(frozen=True)
class FixVotes:
    """A known issue's fix as a report words it, the id of the fix as declared, and its net votes at triage.

    The votes are kept with the report so that the positions of its fixes, which feedback names, hold still.
    """

    known_issue: str
    summary: str
    remedy: str
    votes: int = 0


@dataclass(frozen=True)
class Recognition:
    """What matching says of a failure. A report without a failure has no fingerprint.

    `stand_in` is the failure that was matched in place of a symptom that raises nothing. A fingerprint that has no
    group yet joins that of one of its `equivalent_fingerprints`, or shares one with its `core_fingerprint`.
    """

    advice: Advice = field(default_factory=Advice)
    fingerprint: str | None = None
    fix_votes: tuple[FixVotes, ...] = ()
    stand_in: Failure | None = None
    equivalent_fingerprints: tuple[str, ...] = ()
    core_fingerprint: str | None = None


@dataclass(frozen=True)
class Opening:
    """The state in which a revision begins. One that has a verdict already is done, and needs no job."""

    case: Case
    recognition: Recognition
    findings: Findings


@dataclass(frozen=True)
class Receipt:
    """Digests that recognise a repeated request: `key` of its caller and Idempotency-Key, `body` of its content."""

    key: str
    body: str


@dataclass(frozen=True)
class Report:
    """`revision` counts the times that triage began; `sequence` grows with every change.

    It `is_a_duplicate` when its group has an earlier report.
    """

    id: str
    group: str | None
    status: Status
    error: str | None
    revision: int
    sequence: int
    created_at: datetime
    finished_at: datetime | None
    case: Case
    recognition: Recognition
    findings: Findings
    runs: tuple[Run, ...]
    is_a_duplicate: bool = False

    @property
    def failure(self) -> Failure | None:
        return self.findings.failure or self.case.reading.failure

    @property
    def matched_failure(self) -> Failure | None:
        """The one by which the report is grouped and matched."""
        return self.recognition.stand_in or self.failure


@dataclass(frozen=True)
class Progress:
    status: Status
    sequence: int


@dataclass(frozen=True)
class ReportSummary:
    id: str
    group: str | None
    status: Status
    kind: Kind
    headline: str | None
    package: str | None
    verdict: Verdict | None
    created_at: datetime
    finished_at: datetime | None


@dataclass(frozen=True)
class ShownFailure:
    """`matches` are ids of known issues."""

    failure: Failure
    environment: StatedEnvironment
    matches: tuple[str, ...]


@dataclass(frozen=True)
class VersionCount:
    package: str
    version: str
    reports: int


@dataclass(frozen=True)
class DayCount:
    day: date
    reports: int


@dataclass(frozen=True)
class PossibleDuplicate:
    """Another group whose outcome changes at the same `commit` of a package, or else between the same two releases."""

    group: str
    package: str
    commit: str | None = None
    good: str | None = None
    bad: str | None = None


@dataclass(frozen=True)
class Handling:
    """When a maintainer marked a group as handled, and what has happened to it since."""

    at: datetime
    new_reports: int
    new_action: bool


@dataclass(frozen=True)
class Group:
    """Reports of one failure. `fingerprint` and `headline` are those of the newest, and `package` is from them all.

    `verdict` and `action` are the most telling among the reports', in the order of their enums. `verdicts`,
    `fingerprints` and `versions` count reports, the commonest first; versions are as reporters stated them. `trend`
    has each of the last 30 days (UTC), the oldest first.
    """

    id: str
    fingerprint: str
    report_count: int
    first_seen_at: datetime
    last_seen_at: datetime
    headline: str | None
    package: str | None
    verdict: Verdict | None
    verdicts: Mapping[Verdict, int]
    fingerprints: Mapping[str, int]
    versions: tuple[VersionCount, ...]
    trend: tuple[DayCount, ...]
    action: ActionKind | None = None
    handled: Handling | None = None
    possible_duplicates: tuple[PossibleDuplicate, ...] = ()

    @property
    def is_open(self) -> bool:
        return self.handled is None or bool(self.handled.new_reports or self.handled.new_action)


@dataclass(frozen=True)
class Draft:
    """A known issue that waits for a maintainer. `reports` and `urls` are what it was made from."""

    id: str
    entry: KnownIssue
    group: str | None
    reports: tuple[str, ...]
    urls: tuple[str, ...]
    edited: bool
    created_at: datetime


@dataclass(frozen=True)
class Job:
    """`attempt` grows each time that a worker takes the job, so it tells the present holder from earlier ones."""

    id: str
    report_id: str
    revision: int
    queue: Queue
    attempt: int
    failures: int
    sends: int
    new_release: str | None = None


@dataclass(frozen=True)
class Feedback:
    """`fix` is the summary of the fix that the reporter tried, as positions change between revisions.

    `remedy` is the id of that fix in its known issue, for which this is the report's vote.
    """

    helped: bool
    fix: str | None
    known_issue: str | None
    comment: str
    revision: int
    created_at: datetime
    remedy: str | None = None


@dataclass(frozen=True)
class ApiKey:
    id: int
    name: str
    created_at: datetime
    revoked_at: datetime | None
