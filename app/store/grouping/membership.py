"""Which group a report is in: that of its signature in any wording, unless a maintainer has merged or split it."""

import secrets
from collections.abc import Collection, Sequence
from datetime import datetime

from sqlalchemy import ColumnElement, delete, func, or_, select, update
from sqlalchemy.orm import Session

from app.domain.action import ActionKind
from app.domain.findings import Verdict
from app.store import drafts
from app.store.dialects import insert_into, lock_table
from app.store.grouping import tallies
from app.store.grouping.tallies import Facet
from app.store.models import GroupRow, ReportRow, SplitRow
from app.store.records import Recognition


def place(session: Session, report: ReportRow) -> None:
    """Bring the groups up to date with a locked report. One without a fingerprint is in none."""
    former, counted, marks = report.group_id, report.marks, tallies.marks_of(report)
    session.flush()
    chosen = _chosen_for(session, report)
    wanted = chosen or (report.fingerprint and group_of(session, report.fingerprint))
    is_new = bool(report.fingerprint) and not wanted
    if is_new:
        wanted = _group_in_another_wording(session, report.recognition)
    # Locking both in one order keeps two reports that swap groups from deadlocking.
    both = select(GroupRow.id).where(GroupRow.id.in_([former or "", wanted or ""]))
    locked = session.scalars(both.order_by(GroupRow.id).with_for_update()).all()
    if is_new and report.fingerprint and wanted and wanted in locked:
        _add_signpost(session, report.fingerprint, wanted, report.created_at)
    present = chosen if chosen in locked else None
    if report.fingerprint and not present:
        _group_for(session, report.fingerprint, report.created_at)
        present = group_of(session, report.fingerprint)
    if is_new and present and (core := report.recognition.core_fingerprint):
        _add_signpost(session, core, present, report.created_at)
    report.group_id, report.marks = present, marks
    session.flush()
    if present:
        tallies.count(session, present, marks, counted if former == present else ())
        _refresh(session, present)
    if former and former != present:
        tallies.count(session, former, removed=counted)
        _refresh(session, former)


def hold_still(session: Session) -> None:
    """Call this first in a transaction that merges or splits. Every writer of a group holds a report's lock."""
    lock_table(session, ReportRow)


def group_of(session: Session, fingerprint: str) -> str | None:
    """The group in which a new report with this fingerprint would land, if there is one yet."""
    return session.scalar(select(func.coalesce(GroupRow.merged_into, GroupRow.id)).filter_by(fingerprint=fingerprint))


def merge(session: Session, source: str, target: str) -> None:
    """The source stays as an empty row that leads its signature and its id to the target."""
    marks = tallies.of_group(session, source)
    tallies.count(session, target, added=marks.elements())
    tallies.count(session, source, removed=marks.elements())
    session.execute(update(ReportRow).filter_by(group_id=source).values(group_id=target))
    session.execute(update(SplitRow).filter_by(group_id=source).values(group_id=target))
    leading_here = or_(GroupRow.id == source, GroupRow.merged_into == source)
    session.execute(update(GroupRow).where(leading_here).values(merged_into=target))
    _keep(session, source, target)


def members(session: Session, group_id: str, report_ids: Collection[str]) -> set[str]:
    """Those of the reports that are in the group."""
    named = session.execute(select(ReportRow.id, ReportRow.group_id).where(ReportRow.id.in_(report_ids)))
    return {report.id for report in named if report.group_id == group_id}


def split(
    session: Session, source: str, report_ids: Collection[str], fingerprints: Collection[str], now: datetime
) -> str:
    """Move these of its reports, and all with these fingerprints, to a new group. Return its id."""
    target = _group_for(session, _no_signature(), now)
    leaving: ColumnElement[bool] = ReportRow.id.in_(report_ids)
    if fingerprints:
        leaving |= (ReportRow.group_id == source) & ReportRow.fingerprint.in_(fingerprints)
    moved = session.execute(select(ReportRow.id, ReportRow.fingerprint, ReportRow.marks).where(leaving)).all()
    marks = [mark for report in moved for mark in report.marks]
    tallies.count(session, target, added=marks)
    tallies.count(session, source, removed=marks)
    session.execute(delete(SplitRow).where(SplitRow.report_id.in_(select(ReportRow.id).where(leaving))))
    session.execute(update(ReportRow).where(leaving).values(group_id=target))
    staying = tallies.of_facet(session, [source], Facet.SIGNATURE)[source]
    for fingerprint in {report.fingerprint for report in moved}:
        if fingerprint not in staying and group_of(session, fingerprint) == source:
            _lead(session, fingerprint, source, target, now)
        else:
            alike = (report.id for report in moved if report.fingerprint == fingerprint)
            session.add_all(SplitRow(report_id=each, fingerprint=fingerprint, group_id=target) for each in alike)
    _keep(session, source, target)
    return target


def _lead(session: Session, fingerprint: str, source: str, target: str, now: datetime) -> None:
    own = update(GroupRow).filter_by(id=source, fingerprint=fingerprint)
    session.execute(own.values(fingerprint=_no_signature()))
    signpost = _group_for(session, fingerprint, now)
    session.execute(update(GroupRow).filter_by(id=signpost).values(merged_into=target, curated=True))


def _no_signature() -> str:
    return f"none-{secrets.token_hex(8)}"


def _keep(session: Session, *group_ids: str) -> None:
    session.execute(update(GroupRow).where(GroupRow.id.in_(group_ids)).values(curated=True))
    for group_id in group_ids:
        _refresh(session, group_id)


def _chosen_for(session: Session, report: ReportRow) -> str | None:
    """The group to which a split, a merge or another wording leads the report."""
    if report.fingerprint is None:
        return None
    splits = {row.fingerprint: row.group_id for row in session.scalars(select(SplitRow).filter_by(report_id=report.id))}
    if splits:
        for fingerprint in (report.fingerprint, *report.recognition.equivalent_fingerprints):
            if fingerprint in splits:
                return splits[fingerprint]
    return session.scalar(select(GroupRow.merged_into).filter_by(fingerprint=report.fingerprint))


def _group_in_another_wording(session: Session, recognition: Recognition) -> str | None:
    """Only a fingerprint that reports have had counts: `inv: X` does not lead `det: X` to its group by way of `X`."""
    fingerprints = [*recognition.equivalent_fingerprints, *filter(None, [recognition.core_fingerprint])]
    if not fingerprints:
        return None
    rows = select(GroupRow.fingerprint, func.coalesce(GroupRow.merged_into, GroupRow.id)).where(
        GroupRow.fingerprint.in_(fingerprints), or_(GroupRow.merged_into.is_(None), GroupRow.curated)
    )
    groups = {row[0]: row[1] for row in session.execute(rows)}
    return next((groups[fingerprint] for fingerprint in fingerprints if fingerprint in groups), None)


def _add_signpost(session: Session, fingerprint: str, target: str, now: datetime) -> None:
    """Lead a fingerprint that has no row to the group of another wording. The row goes with that group."""
    insert = insert_into(session, GroupRow).values(
        id=secrets.token_hex(8),
        fingerprint=fingerprint,
        merged_into=target,
        report_count=0,
        first_seen_at=now,
        last_seen_at=now,
    )
    session.execute(insert.on_conflict_do_nothing(index_elements=["fingerprint"]))


def _group_for(session: Session, fingerprint: str, now: datetime) -> str:
    """Find or add the fingerprint's own row, and lock it."""
    insert = insert_into(session, GroupRow).values(
        id=secrets.token_hex(8), fingerprint=fingerprint, report_count=0, first_seen_at=now, last_seen_at=now
    )
    upsert = insert.on_conflict_do_update(index_elements=["fingerprint"], set_={"curated": GroupRow.curated})
    return session.execute(upsert.returning(GroupRow.id)).scalar_one()


def _refresh(session: Session, group_id: str) -> None:
    """Copy what lists sort and filter by. A group goes with its last report, unless it records a correction."""
    signatures, verdicts, actions, packages, boundaries = tallies.of_facets(
        session, group_id, Facet.SIGNATURE, Facet.VERDICT, Facet.ACTION, Facet.PACKAGE, Facet.BOUNDARY
    )
    total = signatures.total()
    row = update(GroupRow).filter_by(id=group_id)
    if not total:
        session.execute(row.values(report_count=0, package=None, verdict=None, action=None))
        if session.scalar(select(GroupRow.id).filter_by(id=group_id, curated=False)):
            session.execute(delete(GroupRow).filter_by(merged_into=group_id))
            session.execute(delete(GroupRow).filter_by(id=group_id))
            drafts.outlive(session, group_id)
        return
    # The package whose releases change the outcome says more than the one in which the error surfaces.
    culprits = {each.split()[0] for each in boundaries}

    def of_one(column: ColumnElement[object], order: Sequence[ColumnElement[object]]) -> ColumnElement[object]:
        return select(column).where(ReportRow.group_id == group_id).order_by(*order).limit(1).scalar_subquery()

    table = ReportRow.__table__.c
    newest_first = (table.created_at.desc(), table.id.desc())
    session.execute(
        row.values(
            report_count=total,
            first_seen_at=of_one(table.created_at, [table.created_at]),
            last_seen_at=of_one(table.created_at, newest_first),
            package=min(
                packages, key=lambda name: (name == "python", name not in culprits, -packages[name], name), default=None
            ),
            action=next((action for action in ActionKind if action.value in actions), None),
            verdict=next((verdict for verdict in Verdict if verdict.value in verdicts), None),
        )
    )
