"""Reading groups of duplicate reports, and marking them as handled."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from enum import StrEnum

from sqlalchemy import exists, func, or_, select, update
from sqlalchemy.orm import Session, aliased

from app.domain.action import ActionKind
from app.domain.findings import Blame, Verdict
from app.domain.symptom import SymptomKind
from app.store.grouping import evidence, tallies
from app.store.grouping.tallies import Facet
from app.store.models import GroupRow, ReportRow, TallyRow
from app.store.paging import Page, highest_first, page_of
from app.store.records import DayCount, Group, Handling, VersionCount

TREND_DAYS = 30
_MAX_VERSIONS = 50


class GroupOrder(StrEnum):
    RECENT = "recent"
    FREQUENT = "frequent"


class GroupState(StrEnum):
    """A handled group is open again once it has a new report or suggests another action."""

    OPEN = "open"
    HANDLED = "handled"


@dataclass(frozen=True)
class GroupFilter:
    """`package`, `symptom` and `blame` fit when they are those of any of the group's reports."""

    package: str | None = None
    verdict: Verdict | None = None
    action: ActionKind | None = None
    symptom: SymptomKind | None = None
    blame: Blame | None = None
    state: GroupState | None = None


_IS_OPEN = or_(
    GroupRow.handled_at.is_(None),
    GroupRow.last_seen_at > GroupRow.handled_at,
    GroupRow.action.is_not(None) & GroupRow.action.is_distinct_from(GroupRow.handled_action),
)


def page(
    session: Session, only: GroupFilter, order: GroupOrder, cursor: str | None, limit: int, today: date
) -> Page[Group]:
    wanted = {"action": only.action, "verdict": only.verdict}
    query = select(GroupRow).filter_by(**{column: value for column, value in wanted.items() if value is not None})
    for facet, value in ((Facet.PACKAGE, only.package), (Facet.SYMPTOM, only.symptom), (Facet.BLAME, only.blame)):
        if value:
            marked = TallyRow.group_id == GroupRow.id, TallyRow.facet == facet.value, TallyRow.value == str(value)
            query = query.where(exists().where(*marked))
    if only.state:
        query = query.where(_IS_OPEN if only.state is GroupState.OPEN else ~_IS_OPEN)
    recent = order is GroupOrder.RECENT
    rank = GroupRow.last_seen_at if recent else GroupRow.report_count
    # As a range, this condition would lure SQLite to the index of counts.
    rows = session.scalars(highest_first(query.where(GroupRow.report_count != 0), rank, GroupRow.id, cursor, limit))

    def position(group: Group) -> tuple[datetime | int, str]:
        return group.last_seen_at if recent else group.report_count, group.id

    return page_of(_described(session, rows.all(), today), limit, position)


def resolve(session: Session, group_id: str) -> str | None:
    """The id of the group, or of the one that it was merged into. None if that has no reports."""
    present = session.scalar(select(func.coalesce(GroupRow.merged_into, GroupRow.id)).filter_by(id=group_id))
    return session.scalar(select(GroupRow.id).where(GroupRow.id == present, GroupRow.report_count > 0))


def get(session: Session, group_id: str, today: date) -> Group:
    """`group_id` comes from `resolve`."""
    return _described(session, [session.get_one(GroupRow, group_id, populate_existing=True)], today)[0]


def set_handled(session: Session, group_id: str, at: datetime | None) -> None:
    """None opens it again."""
    session.execute(update(GroupRow).filter_by(id=group_id).values(handled_at=at, handled_action=GroupRow.action))


def headline_of(session: Session, group_id: str, fingerprint: str) -> str | None:
    """That of the group's newest report with this signature."""
    query = select(ReportRow.headline).filter_by(group_id=group_id, fingerprint=fingerprint)
    return session.scalar(query.order_by(ReportRow.created_at.desc()).limit(1))


def _handling(session: Session, row: GroupRow) -> Handling | None:
    if row.handled_at is None:
        return None
    since = select(func.count()).where(ReportRow.group_id == row.id, ReportRow.created_at > row.handled_at)
    return Handling(row.handled_at, session.scalars(since).one(), row.action not in (None, row.handled_action))


def _described(session: Session, rows: Sequence[GroupRow], today: date) -> list[Group]:
    ids = [row.id for row in rows]
    member = aliased(ReportRow)
    newest = select(member.id).where(member.group_id == GroupRow.id).correlate(GroupRow)
    newest = newest.order_by(member.created_at.desc(), member.id.desc()).limit(1)
    query = select(GroupRow.id, ReportRow.headline, ReportRow.fingerprint).where(GroupRow.id.in_(ids))
    shown = {row.id: row for row in session.execute(query.join(ReportRow, ReportRow.id == newest.scalar_subquery()))}
    days = [today - timedelta(days=ago) for ago in reversed(range(TREND_DAYS))]
    by_day = tallies.of_facet(session, ids, Facet.DAY, since=days[0])
    signatures, verdicts, versions = (
        tallies.of_facet(session, ids, facet) for facet in (Facet.SIGNATURE, Facet.VERDICT, Facet.VERSION)
    )
    duplicates = evidence.possible_duplicates(session, ids)
    return [
        Group(
            id=row.id,
            fingerprint=shown[row.id].fingerprint,
            report_count=row.report_count,
            first_seen_at=row.first_seen_at,
            last_seen_at=row.last_seen_at,
            headline=shown[row.id].headline,
            package=row.package,
            verdict=row.verdict,
            verdicts={Verdict(name): reports for name, reports in verdicts[row.id].most_common()},
            fingerprints=dict(signatures[row.id].most_common()),
            versions=tuple(
                VersionCount(*value.partition(" ")[::2], reports)
                for value, reports in versions[row.id].most_common(_MAX_VERSIONS)
            ),
            trend=tuple(DayCount(day, by_day[row.id][day.isoformat()]) for day in days),
            action=row.action,
            handled=_handling(session, row),
            possible_duplicates=duplicates[row.id],
        )
        for row in rows
    ]
