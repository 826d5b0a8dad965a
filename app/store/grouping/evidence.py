"""What the runs of all a group's reports found, and the other groups whose runs found the same."""

from collections.abc import Collection

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.domain.findings import Boundary, Verdict
from app.store.grouping import tallies
from app.store.grouping.tallies import Facet
from app.store.models import ReportRow, TallyRow
from app.store.records import PossibleDuplicate

MAX_POSSIBLE_DUPLICATES = 5
# A major release is the boundary of many failures.
_MAX_GROUPS_OF_A_CAUSE = 50


def boundaries(session: Session, group_id: str) -> tuple[Boundary, ...]:
    """Each once, the newest report's first. A wide one gives way to an exact one of its package and direction."""
    causes = (Facet.BOUNDARY, Facet.COMMIT)
    unseen = {(facet, value) for facet in causes for value in tallies.of_facet(session, [group_id], facet)[group_id]}
    query = select(ReportRow.findings).filter_by(group_id=group_id, verdict=Verdict.REPRODUCED)
    found: dict[tuple[str, ...], Boundary] = {}
    with session.scalars(query.order_by(ReportRow.created_at.desc()).execution_options(yield_per=20)) as reproduced:
        for findings in reproduced:
            for each in findings.boundaries:
                kept = found.setdefault(key := (each.package, each.change, each.good, each.bad), each)
                found[key] = each if each.commit and not kept.commit else kept
            if not (unseen := unseen.difference(tallies.causes_in(findings))):
                break
    exact = {(each.package, each.change) for each in found.values() if each.exact}
    return tuple(each for each in found.values() if each.exact or (each.package, each.change) not in exact)


def possible_duplicates(session: Session, group_ids: Collection[str]) -> dict[str, tuple[PossibleDuplicate, ...]]:
    """Those with the same commit first. One boundary does not count where each group has another commit in it."""
    commits, ranges = (tallies.of_facet(session, group_ids, facet) for facet in (Facet.COMMIT, Facet.BOUNDARY))
    by_commit = {value: _groups_with(session, Facet.COMMIT, value) for value in set().union(*commits.values())}
    exact = (value for value in set().union(*ranges.values()) if value.endswith(" exact"))
    by_range = {value: _groups_with(session, Facet.BOUNDARY, value) for value in exact}
    all_commits = tallies.of_facet(session, set().union(*by_range.values()), Facet.COMMIT)

    def has_commit(group_id: str, package: str) -> bool:
        return any(value.startswith(f"{package} ") for value in all_commits[group_id])

    def of(group_id: str) -> tuple[PossibleDuplicate, ...]:
        found: dict[str, PossibleDuplicate] = {}
        for value in commits[group_id]:
            package, sha = value.split()
            found |= {other: PossibleDuplicate(other, package, commit=sha) for other in by_commit[value]}
        for value in ranges[group_id]:
            package, _, good, bad, _ = value.split()
            for other in by_range.get(value, ()):
                if not (has_commit(group_id, package) and has_commit(other, package)):
                    found.setdefault(other, PossibleDuplicate(other, package, good=good, bad=bad))
        return tuple(each for each in found.values() if each.group != group_id)[:MAX_POSSIBLE_DUPLICATES]

    return {group_id: of(group_id) for group_id in group_ids}


def _groups_with(session: Session, facet: Facet, value: str) -> list[str]:
    query = select(TallyRow.group_id).filter_by(facet=facet.value, value=value)
    return sorted(session.scalars(query.limit(_MAX_GROUPS_OF_A_CAUSE)))
