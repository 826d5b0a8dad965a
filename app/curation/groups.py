"""Groups of duplicate reports, and maintainers' corrections to them. Show these to key holders only."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from sqlalchemy.orm import Session

from app.curation.drafts import redraft
from app.distributions import canonical_name
from app.domain.errors import RefusedInput
from app.domain.findings import Boundary
from app.errors import NotFound
from app.service import Service
from app.store import drafts, reports
from app.store.grouping import evidence, groups, membership
from app.store.grouping.groups import GroupFilter, GroupOrder, GroupState
from app.store.paging import Page
from app.store.records import Group, ReportSummary

__all__ = [
    "GroupDetail",
    "GroupFilter",
    "GroupOrder",
    "GroupState",
    "get_group",
    "list_groups",
    "mark_handled",
    "merge",
    "reopen",
    "split",
]

MAX_AT_ONCE = 500
_EXAMPLES = 5


@dataclass(frozen=True)
class GroupDetail:
    """`examples` are the newest reports; `queries.list_reports` pages through all of them.

    `known_issues` are the ids that the newest of them match today, and `boundaries` what the runs of all found.
    `draft` is the id of the group's open draft. `headlines` has one for each fingerprint.
    """

    group: Group
    examples: tuple[ReportSummary, ...]
    known_issues: tuple[str, ...]
    boundaries: tuple[Boundary, ...]
    draft: str | None
    headlines: Mapping[str, str | None] = field(default_factory=dict)


def list_groups(
    service: Service,
    only: GroupFilter | None = None,
    order: GroupOrder = GroupOrder.RECENT,
    cursor: str | None = None,
    limit: int = 50,
) -> Page[Group]:
    """The most recently or the most often reported first. A cursor serves only the order that gave it."""
    only = only or GroupFilter()
    only = replace(only, package=canonical_name(only.package) if only.package else None)
    with service.database.read() as session:
        return groups.page(session, only, order, cursor, limit, datetime.now(UTC).date())


def get_group(service: Service, group_id: str) -> GroupDetail:
    """The id of a group that was merged gives the group that took it in."""
    with service.database.read() as session:
        present = _require(session, group_id)
        group = groups.get(session, present, datetime.now(UTC).date())
        examples = reports.page(session, reports.ReportFilter(group=present), None, _EXAMPLES).items
        shown = reports.failures(session, [each.id for each in examples])
        draft = drafts.get(session, drafts.of_group(session, present) or "")
        boundaries = evidence.boundaries(session, present)
        headlines = {each: groups.headline_of(session, present, each) for each in group.fingerprints}
    failures = (shown[each.id] for each in examples if each.id in shown)
    matched = (
        match.id for each in failures for match in service.matcher.advise(each.failure, each.environment).matches
    )
    return GroupDetail(
        group, examples, tuple(dict.fromkeys(matched)), boundaries, draft.id if draft else None, headlines
    )


def summaries(service: Service, group_ids: Collection[str]) -> dict[str, Group]:
    """By the ids given, leaving out those that name no group."""
    with service.database.read() as session:
        present = {each: groups.resolve(session, each) for each in group_ids}
        return {each: groups.get(session, found, datetime.now(UTC).date()) for each, found in present.items() if found}


def mark_handled(service: Service, group_id: str, seen_at: datetime | None = None) -> None:
    """Reports that came after `seen_at`, when the maintainer last looked, stay new."""
    now = datetime.now(UTC)
    with service.database.write() as session:
        groups.set_handled(session, _require(session, group_id), min(seen_at or now, now))


def reopen(service: Service, group_id: str) -> None:
    with service.database.write() as session:
        groups.set_handled(session, _require(session, group_id), None)


def merge(service: Service, group_id: str, *, into: str) -> GroupDetail:
    """Move a group's reports into another, where later reports with its signatures land too. Returns that other.

    Repeating a merge changes nothing.
    """
    if group_id == into:
        raise RefusedInput("A group cannot be merged into itself. Name another group.")
    with service.database.write() as session:
        membership.hold_still(session)
        source, target = _require(session, group_id), _require(session, into)
        if source != target:
            membership.merge(session, source, target)
            drafts.follow_merge(session, source, target)
    return get_group(service, target)


def split(
    service: Service, group_id: str, report_ids: Collection[str] = (), fingerprints: Collection[str] = ()
) -> GroupDetail:
    """Move the named reports, and all that have the named fingerprints, to a new group. Returns the new group.

    They stay there through reruns and follow-ups, for as long as their failure is the same. A signature whose
    reports all leave goes with them, which undoes a merge; later reports with any other land in the old group.
    """
    if not 0 < len(report_ids) + len(fingerprints) <= MAX_AT_ONCE:
        raise RefusedInput(f"Name from 1 to {MAX_AT_ONCE} reports or fingerprints to split off.")
    now = datetime.now(UTC)
    with service.database.write() as session:
        membership.hold_still(session)
        source = _require(session, group_id)
        strangers = set(report_ids) - membership.members(session, source, report_ids)
        strangers |= set(fingerprints) - set(groups.get(session, source, now.date()).fingerprints)
        if strangers:
            raise RefusedInput(f"The group has no report or fingerprint {min(strangers)[:80]!r}.")
        target = membership.split(session, source, report_ids, fingerprints, now)
        if groups.resolve(session, source) is None:
            raise RefusedInput("That is the whole group. Leave at least one report in it.")
        drafts.follow_split(session, source, target)
    redraft(service, source)
    redraft(service, target)
    return get_group(service, target)


def split_off_to(
    service: Service, group_id: str, report_ids: Collection[str], fingerprints: Collection[str]
) -> str | None:
    """The other group in which all of these are already, if there is one."""
    with service.database.read() as session:
        places = {report.group if (report := reports.get(session, each)) else None for each in report_ids}
        places |= {membership.group_of(session, each) for each in fingerprints}
        return places.pop() if len(places) == 1 and groups.resolve(session, group_id) not in places else None


def _require(session: Session, group_id: str) -> str:
    present = groups.resolve(session, group_id)
    if present is None:
        raise NotFound(f"There is no group {group_id[:80]!r}. A group goes with its last report.")
    return present
