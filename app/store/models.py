"""The tables. A change here needs a migration: `alembic revision --autogenerate`."""

from datetime import datetime
from enum import StrEnum

from sqlalchemy import BigInteger, Double, Enum, ForeignKey, Index, MetaData, false
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from app.domain.action import ActionKind
from app.domain.case import Case
from app.domain.findings import Findings, Verdict
from app.domain.reading import Kind
from app.domain.run import Card, Run
from app.store import formats
from app.store.columns import AnyText, Document, Moment, RunDocument
from app.store.records import Mark, Queue, Recognition, Status, Submission


class Base(DeclarativeBase):
    # SQLite can only alter constraints that have names.
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map = {str: AnyText, datetime: Moment}  # noqa: RUF012


def _words(kind: type[StrEnum]) -> Enum:
    """An enum as plain text, so that a new member needs no migration."""
    return Enum(kind, native_enum=False, length=32, values_callable=lambda members: [m.value for m in members])


def _of_report() -> ForeignKey:
    return ForeignKey("reports.id", ondelete="CASCADE")


class GroupRow(Base):
    """Holds no message of a reporter's, so deleting a report leaves none here.

    Reports with `fingerprint` land here, or in `merged_into`, which is never merged itself. A `curated` group was
    merged or split, and stays when it is empty so that the correction does. A row that leads elsewhere and is not
    `curated` stands for another wording of that group's failure. `handled_action` is what the group suggested when a
    maintainer marked it as handled.
    """

    __tablename__ = "groups"
    __table_args__ = tuple(
        Index(None, *only, rank, "id")
        for only in ((), ("action",), ("verdict",))
        for rank in ("last_seen_at", "report_count")
    )

    id: Mapped[str] = mapped_column(primary_key=True)
    fingerprint: Mapped[str] = mapped_column(unique=True)
    merged_into: Mapped[str | None] = mapped_column(index=True)
    curated: Mapped[bool] = mapped_column(server_default=false())
    report_count: Mapped[int]
    first_seen_at: Mapped[datetime]
    last_seen_at: Mapped[datetime]
    package: Mapped[str | None]
    verdict: Mapped[Verdict | None] = mapped_column(_words(Verdict))
    action: Mapped[ActionKind | None] = mapped_column(_words(ActionKind))
    handled_at: Mapped[datetime | None]
    handled_action: Mapped[ActionKind | None] = mapped_column(_words(ActionKind))


class TallyRow(Base):
    """How many of a group's reports have this mark."""

    __tablename__ = "tallies"
    __table_args__ = (Index(None, "facet", "value"),)

    group_id: Mapped[str] = mapped_column(ForeignKey("groups.id", ondelete="CASCADE"), primary_key=True)
    facet: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[str] = mapped_column(primary_key=True)
    reports: Mapped[int]


class SplitRow(Base):
    """Keeps a report in the group that a maintainer chose, whenever it has this fingerprint."""

    __tablename__ = "splits"

    report_id: Mapped[str] = mapped_column(_of_report(), primary_key=True)
    fingerprint: Mapped[str]
    group_id: Mapped[str] = mapped_column(ForeignKey("groups.id"), index=True)


class ReportRow(Base):
    __tablename__ = "reports"
    __table_args__ = tuple(
        Index(None, *only, "created_at", "id")
        for only in (
            (),
            ("group_id",),
            ("package",),
            ("status",),
            ("verdict",),
            ("case_digest", "status"),
            ("group_id", "verdict"),
            ("package", "verdict"),
        )
    )

    id: Mapped[str] = mapped_column(primary_key=True)
    token_digest: Mapped[str]
    receipt_key: Mapped[str | None] = mapped_column(unique=True)
    receipt_body: Mapped[str | None]
    group_id: Mapped[str | None] = mapped_column(ForeignKey("groups.id"))
    status: Mapped[Status] = mapped_column(_words(Status))
    error: Mapped[str | None]
    revision: Mapped[int]
    sequence: Mapped[int]
    created_at: Mapped[datetime]
    finished_at: Mapped[datetime | None]

    # Copied out of the documents, so that a list neither parses nor loads them.
    kind: Mapped[Kind] = mapped_column(_words(Kind))
    fingerprint: Mapped[str | None]
    case_digest: Mapped[str | None]
    headline: Mapped[str | None]
    package: Mapped[str | None]
    verdict: Mapped[Verdict | None] = mapped_column(_words(Verdict))

    marks: Mapped[tuple[Mark, ...]] = mapped_column(Document(tuple[Mark, ...]), deferred=True)
    case: Mapped[Case] = mapped_column(Document(Case), deferred=True, deferred_group="documents")
    recognition: Mapped[Recognition] = mapped_column(
        Document(Recognition, formats.RECOGNITION), deferred=True, deferred_group="documents"
    )
    findings: Mapped[Findings] = mapped_column(Document(Findings), deferred=True, deferred_group="documents")


class SubmissionRow(Base):
    """The masked text that opened a revision."""

    __tablename__ = "submissions"

    report_id: Mapped[str] = mapped_column(_of_report(), primary_key=True)
    revision: Mapped[int] = mapped_column(primary_key=True)
    created_at: Mapped[datetime]
    submission: Mapped[Submission] = mapped_column(Document(Submission))


class RunRow(Base):
    """A run of the report's present revision. `sequence` is the report's when the run was last recorded."""

    __tablename__ = "runs"

    report_id: Mapped[str] = mapped_column(_of_report(), primary_key=True)
    id: Mapped[str] = mapped_column(primary_key=True)
    sequence: Mapped[int]
    run: Mapped[Run] = mapped_column(RunDocument())


class FigureRow(Base):
    """A picture that one or more runs of the report's present revision drew."""

    __tablename__ = "figures"

    report_id: Mapped[str] = mapped_column(_of_report(), primary_key=True)
    id: Mapped[str] = mapped_column(primary_key=True)
    png: Mapped[bytes]


class JobRow(Base):
    """Work that is still to do. A job waits while `lease_until` is null, and goes when its report ends.

    `client` is a digest of whoever asked for it. Jobs are taken by `turn`, of which a client has one job in each.
    A job with a `new_release`, as `name version`, only asks whether that mends its report, when no other job waits.
    """

    __tablename__ = "jobs"
    __table_args__ = (Index(None, "queue", "turn", "due_at"), Index(None, "client", "turn"))

    id: Mapped[str] = mapped_column(primary_key=True)
    report_id: Mapped[str] = mapped_column(_of_report(), unique=True)
    revision: Mapped[int]
    queue: Mapped[Queue] = mapped_column(_words(Queue))
    client: Mapped[str] = mapped_column(server_default="")
    turn: Mapped[int] = mapped_column(BigInteger, server_default="0")
    attempt: Mapped[int]
    failures: Mapped[int]
    due_at: Mapped[datetime] = mapped_column(index=True)
    lease_until: Mapped[datetime | None] = mapped_column(index=True)
    sends: Mapped[int]
    send_at: Mapped[datetime] = mapped_column(index=True)
    new_release: Mapped[str | None]


class LookupRow(Base):
    """An answer, as JSON, that a job got from outside and must get again when it resumes. `key` is a digest."""

    __tablename__ = "lookups"

    job_id: Mapped[str] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True)
    key: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[str]


class OfferRow(Base):
    """A run that a job's holder expects to need. It is open while `lease_until` is null.

    `order` says what to run and `observation` what happened, as JSON that only workers read. `terms` is a digest.
    """

    __tablename__ = "offers"

    id: Mapped[str] = mapped_column(primary_key=True)
    job_id: Mapped[str] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), index=True)
    terms: Mapped[str]
    order: Mapped[str]
    created_at: Mapped[datetime]
    lease_until: Mapped[datetime | None]
    observation: Mapped[str | None]


class AllowanceRow(Base):
    """`full_at` is when, in Unix time, a client may again make as many requests of one kind as a newcomer."""

    __tablename__ = "allowances"

    id: Mapped[str] = mapped_column(primary_key=True)
    full_at: Mapped[float] = mapped_column(Double, index=True)


class GpuWorkerRow(Base):
    __tablename__ = "gpu_workers"

    id: Mapped[str] = mapped_column(primary_key=True)
    cards: Mapped[tuple[Card, ...]] = mapped_column(Document(tuple[Card, ...]))
    alive_until: Mapped[datetime]


class FeedbackRow(Base):
    __tablename__ = "feedback"
    __table_args__ = (Index(None, "known_issue", "remedy", "helped"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    report_id: Mapped[str] = mapped_column(_of_report(), index=True)
    revision: Mapped[int]
    helped: Mapped[bool]
    fix: Mapped[str | None]
    known_issue: Mapped[str | None]
    remedy: Mapped[str | None]
    comment: Mapped[str]
    created_at: Mapped[datetime]


class KnownIssueRow(Base):
    """A maintainers' entry, as JSON. `stamp` is new at every save, which is how other processes learn of one."""

    __tablename__ = "known_issues"

    id: Mapped[str] = mapped_column(primary_key=True)
    entry: Mapped[str]
    stamp: Mapped[str]
    saved_at: Mapped[datetime]


class CatalogStampRow(Base):
    """One row, whose stamp is new whenever any entry is saved or deleted."""

    __tablename__ = "catalog_stamp"

    id: Mapped[int] = mapped_column(primary_key=True)
    stamp: Mapped[str]


class DraftRow(Base):
    """`edits` are the fields that maintainers changed, as JSON. A draft may outlive its group."""

    __tablename__ = "drafts"
    __table_args__ = (Index(None, "is_open", "created_at", "id"),)

    id: Mapped[str] = mapped_column(primary_key=True)
    fingerprint: Mapped[str] = mapped_column(index=True)
    group_id: Mapped[str | None] = mapped_column(index=True)
    is_open: Mapped[bool]
    edits: Mapped[str]
    created_at: Mapped[datetime]


class DraftSourceRow(Base):
    """The entry, as JSON, that one report or one page proposes."""

    __tablename__ = "draft_sources"

    id: Mapped[int] = mapped_column(primary_key=True)
    draft_id: Mapped[str] = mapped_column(ForeignKey("drafts.id", ondelete="CASCADE"), index=True)
    report_id: Mapped[str | None] = mapped_column(_of_report(), unique=True)
    url: Mapped[str | None] = mapped_column(unique=True)
    entry: Mapped[str]


class KeyRow(Base):
    __tablename__ = "api_keys"

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    digest: Mapped[str] = mapped_column(unique=True)
    created_at: Mapped[datetime]
    revoked_at: Mapped[datetime | None]
