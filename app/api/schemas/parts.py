"""The parts of a report."""

from datetime import date, datetime
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field

from app.domain.action import ActionKind
from app.domain.findings import Change, ScriptSource
from app.domain.run import Device, Outcome, Purpose
from app.domain.symptom import SymptomKind


class Schema(BaseModel):
    """Filled from the attributes of the same names."""

    model_config = ConfigDict(from_attributes=True, frozen=True)

    @classmethod
    def of(cls, source: object, **given: Any) -> Self:
        """Take the fields that are not `given` from `source`."""
        return cls(**{name: getattr(source, name) for name in cls.model_fields if name not in given}, **given)


class Frame(Schema):
    file: str = Field(description="Relative to site-packages, for a library's frame")
    line: int | None
    function: str | None
    package: str | None = Field(description="`python` for the standard library; null for the reporter's own files")


class RaisedFailure(Schema):
    type: str | None = Field(description="The class name without its module; null when only a message is shown")
    message: str


class TracedFailure(RaisedFailure):
    package: str | None
    frames: list[Frame] = Field(description="Outermost first")


class Failure(TracedFailure):
    fingerprint: str = Field(description="The same for duplicates")


class Symptom(Schema):
    kind: SymptomKind
    statement: str | None = Field(description="The code that it is about, or the names of the failing tests")
    actual: str | None = Field(description="The output or the warning that the reporter says they got")
    expected: str | None = Field(description="The output that the reporter says they wanted")
    shown: str | None = Field(description="What the run behind the verdict printed or warned")


class Environment(Schema):
    """Only what the reporter stated or showed."""

    python: str | None
    packages: dict[str, str]


class Match(Schema):
    id: str
    title: str
    cause: str
    confidence: float
    reasons: list[str]
    links: list[str]


class Repair(Schema):
    summary: str
    diff: str


class Commit(Schema):
    sha: str
    subject: str
    date: date
    pull: int | None = Field(description="Its pull request. For a backport, that of the commit which was picked")
    url: str | None
    backport_of: str | None


class TriedCommit(Schema):
    name: str = Field(description="The branch, pull request or patch; or a nightly or pre-release, with its version")
    sha: str | None = Field(description="For a patch, the commit that it was applied to")
    outcome: Outcome
    run: str | None
    cause: str | None = Field(description="Why it could not be tested, or how else it failed")


class Candidate(TriedCommit):
    base: TriedCommit | None = Field(description="The commit without it; null when the candidate did not run")


class NewestCode(TriedCommit):
    fixed_by: Commit | None


class Action(Schema):
    kind: ActionKind
    summary: str


class _BetweenReleases(Schema):
    commit: Commit | None = Field(description="Null without a repository")
    nightlies: tuple[str, str] | None = Field(description="The builds around the change, where no commit was found")


class Boundary(_BetweenReleases):
    package: str = Field(description="A distribution, or `python` by minor version")
    good: str
    bad: str
    change: Change
    exact: bool = Field(description="Whether the two releases are adjacent")
    skipped: list[str] = Field(description="Releases between them that could not be tested")
    good_date: date | None
    bad_date: date | None
    links: list[str] = Field(description="Where the package's metadata says that its changes are listed")


class OutputChange(_BetweenReleases):
    """Releases between which a statement's output changes, where nobody said which output is right."""

    package: str
    before: str
    after: str
    statement: str
    was: str = Field(description="The output on `before`, which is the older release")
    now: str = Field(description="The output on `after`")
    exact: bool = Field(description="Whether the two releases are adjacent")


class Timing(Schema):
    package: str
    version: str
    seconds: float = Field(description="The least time that the statements in question took on this release")
    run: str


class SeenValue(Schema):
    code: str = Field(description="The reporter's expression that gave the value")
    type: str
    shape: list[int] | None
    dtype: str | None
    length: int | None
    text: str | None = Field(description="A number or a short string, as it would be written")
    requires_grad: bool
    columns: list[tuple[str, str]] = Field(description="A table's labels, each with its dtype")


class SeenLayer(Schema):
    name: str
    line: int | None = Field(description="The reporter's line that made the layer")
    shape: list[int] | None = Field(description="Of its output")


class Mismatch(Schema):
    unit: str = Field(description="`features` or `channels`")
    expected: int
    got: int


class Evidence(Schema):
    line: int | None = Field(description="The reporter's line that failed; null for one that a repair added")
    values: list[SeenValue]
    layers: list[SeenLayer] = Field(description="Those of a torch model that had run, in order")
    failed_layer: SeenLayer | None
    mismatch: Mismatch | None = Field(description="The size that the failed layer was built for, and the one it got")


class Verification(Schema):
    run: str
    device: Device
    script_source: ScriptSource


class Fix(Schema):
    summary: str
    known_issue: str | None
    requirements: list[str]
    python: str | None
    diff: str | None
    verified: bool = Field(description="With this fix, the script ran to the end without error or its symptom")
    verified_on: Verification | None


class Card(Schema):
    name: str
    driver: str
    cuda: str = Field(description="The newest CUDA version that the driver supports")
    capability: str


class RunSummary(Schema):
    id: str
    python: str
    packages: dict[str, str] = Field(description="A commit's version is `0+g` and the start of its hash")
    device: Device
    card: Card | None = Field(description="The GPU, when `device` is `cuda`")
    purpose: Purpose
    subject: str | None = Field(description="The package, or `python`, that this run varies")
    outcome: Outcome
    failure: RaisedFailure | None
    shown: str | None = Field(description="The output of the statement in question, or its time")
    seconds: float


class Step(Schema):
    """One top-level statement of the script."""

    line: int
    end_line: int
    printed: str
    echo: str = Field(description="What a prompt shows of its value")
    failure: RaisedFailure | None
    seconds: float


class RanTest(Schema):
    name: str
    failure: RaisedFailure | None
    skipped: bool


class Figure(Schema):
    id: str = Field(description="The same for the same picture")
    width: int
    height: int
    url: str | None = Field(description="The path of the PNG; null when it did not fit into the report's size limit")


class Run(RunSummary):
    failure: TracedFailure | None
    lock: str = Field(description="Every package of the environment, as a requirements file")
    cutoff: datetime | None = Field(description="The moment as of which unpinned packages were resolved")
    script: str
    output: str = Field(description="What the script printed, or why the environment could not be built")
    warnings: list[str]
    warned: list[TracedFailure] = Field(description="Every warning that was shown, with its category as `type`")
    steps: list[Step] = Field(description="Empty unless the script ran one statement at a time")
    tests: list[RanTest]
    figures: list[Figure]
    build_seconds: float


class MatrixCell(Schema):
    versions: list[str] = Field(description="One for each of the table's subjects")
    outcome: Outcome
    run: str
    own: bool = Field(description="Whether this is the run that the verdict rests on")


class MatrixTable(Schema):
    subjects: list[str]
    requested: bool = Field(description="Whether this is the matrix that the caller asked for")
    cells: list[MatrixCell] = Field(description="In version order")
