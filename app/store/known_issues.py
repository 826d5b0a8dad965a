"""Maintainers' own known issues."""

import secrets
from collections.abc import Collection
from datetime import datetime

from sqlalchemy import delete, inspect, select
from sqlalchemy.orm import Session

from app.catalog import KnownIssue
from app.store.dialects import insert_into
from app.store.models import CatalogStampRow, KnownIssueRow


def save(session: Session, issue: KnownIssue, now: datetime, *, overwrite: bool) -> bool:
    """Return False if the id is taken and may not be overwritten. One statement, so that two writers do not race."""
    lock(session)
    values = {"entry": issue.model_dump_json(), "stamp": secrets.token_hex(8), "saved_at": now}
    insert = insert_into(session, KnownIssueRow).values(id=issue.id, **values)
    insert = (
        insert.on_conflict_do_update(index_elements=["id"], set_=values)
        if overwrite
        else insert.on_conflict_do_nothing()
    )
    return session.scalar(insert.returning(KnownIssueRow.id)) is not None


def remove(session: Session, issue_id: str) -> bool:
    lock(session)
    statement = delete(KnownIssueRow).where(KnownIssueRow.id == issue_id).returning(KnownIssueRow.id)
    return session.scalar(statement) is not None


def is_set_up(session: Session) -> bool:
    """False for a database that has not been migrated this far."""
    return inspect(session.connection()).has_table(KnownIssueRow.__tablename__)


def catalog_stamp(session: Session) -> str:
    """Return a value that changes whenever any entry does."""
    return session.scalar(select(CatalogStampRow.stamp)) or ""


def stamps(session: Session) -> dict[str, str]:
    """Return, by id, a value that changes whenever that entry is saved."""
    return {row.id: row.stamp for row in session.execute(select(KnownIssueRow.id, KnownIssueRow.stamp))}


def entries(session: Session, ids: Collection[str]) -> dict[str, str]:
    """Return these entries as JSON, which a later schema may no longer accept."""
    query = select(KnownIssueRow.id, KnownIssueRow.entry).where(KnownIssueRow.id.in_(ids))
    return {row.id: row.entry for row in session.execute(query)}


def lock(session: Session) -> None:
    """Renew the catalog's stamp, whose row keeps other writers waiting until the commit."""
    new = {"stamp": secrets.token_hex(8)}
    insert = insert_into(session, CatalogStampRow).values(id=1, **new)
    session.execute(insert.on_conflict_do_update(index_elements=["id"], set_=new))
