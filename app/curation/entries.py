"""Maintainers add, replace and delete known issues. One with a shipped entry's id takes that entry's place."""

from collections.abc import Sequence
from datetime import UTC, datetime

from sqlalchemy.orm import Session

from app.catalog import KnownIssue, load_catalog
from app.curation.known_issues import find
from app.domain.errors import RefusedInput
from app.errors import Conflict
from app.matching.self_check import faults_in
from app.service import Service
from app.store import known_issues


class ChangedMeanwhile(Conflict):
    """Another edit was saved first, and is the `present` entry."""

    def __init__(self, present: KnownIssue) -> None:
        super().__init__("It has been changed since you opened it, so nothing was saved.")
        self.present = present


def create(service: Service, issue: KnownIssue) -> None:
    check(service, [issue])
    with service.database.write() as session:
        add_checked(session, issue)


def add_checked(session: Session, issue: KnownIssue) -> None:
    """Add an entry that has passed `check`, within the caller's transaction."""
    is_shipped = any(each.id == issue.id for each in load_catalog())
    if is_shipped or not known_issues.save(session, issue, datetime.now(UTC), overwrite=False):
        raise Conflict(f"There is already a known issue {issue.id!r}. Replace it, or choose another id.")


def replace(service: Service, issue_id: str, issue: KnownIssue, edition: str | None = None) -> None:
    find(service.matcher.known_issues, issue_id)
    if issue.id != issue_id:
        raise RefusedInput(f"id: It must stay {issue_id!r}. To rename an entry, create another and delete this one.")
    check(service, [issue])
    with service.database.write() as session:
        known_issues.lock(session)
        if edition:
            stored = known_issues.entries(session, [issue_id]).get(issue_id)
            present = KnownIssue.model_validate_json(stored) if stored else find(load_catalog(), issue_id)
            require_edition(present, issue, edition)
        known_issues.save(session, issue, datetime.now(UTC), overwrite=True)


def save_all(service: Service, issues: Sequence[KnownIssue]) -> None:
    """Create or replace all of them, or none if one is refused."""
    check(service, issues)
    with service.database.write() as session:
        for issue in sorted(issues, key=lambda issue: issue.id):
            known_issues.save(session, issue, datetime.now(UTC), overwrite=True)


def delete(service: Service, issue_id: str) -> None:
    """Delete the maintainers' entry, which brings back any shipped one of that id."""
    with service.database.write() as session:
        if known_issues.remove(session, issue_id):
            return
    find(load_catalog(), issue_id)
    raise Conflict(f"The known issue {issue_id!r} is shipped with reprobot. It can be replaced, but not deleted.")


def is_own(service: Service, issue_id: str) -> bool:
    """Whether maintainers wrote or replaced the entry, so that it can be deleted."""
    with service.database.read() as session:
        return bool(known_issues.entries(session, [issue_id]))


def check(service: Service, issues: Sequence[KnownIssue]) -> None:
    ids = {issue.id for issue in (*service.matcher.known_issues, *issues)}
    for issue in issues:
        faults = [f"refines: There is no other known issue {name!r}." for name in issue.refines if name not in ids]
        if faults := faults or faults_in(issue, service.settings):
            raise RefusedInput(f"The known issue {issue.id} is refused. {' '.join(faults[:10])}")


def require_edition(present: KnownIssue, edited: KnownIssue, edition: str | None) -> None:
    """`edition` is the one that the editor began with. Without it, the edit replaces whatever is there."""
    if edition not in (None, present.edition) and present != edited:
        raise ChangedMeanwhile(present)
