"""Add each group's action and when it was handled, and what became of held replies"""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

_RANKS = ("last_seen_at", "report_count")


def upgrade() -> None:
    op.add_column("groups", sa.Column("action", sa.String(32), nullable=True))
    op.add_column("groups", sa.Column("handled_at", sa.DateTime(timezone=True), nullable=True))
    op.add_column("groups", sa.Column("handled_action", sa.String(32), nullable=True))
    for rank in _RANKS:
        op.drop_index(f"ix_groups_package_{rank}_id", "groups")
        op.create_index(f"ix_groups_action_{rank}_id", "groups", ["action", rank, "id"])
    op.create_index("ix_tallies_facet_value", "tallies", ["facet", "value"])
    op.add_column("held_replies", sa.Column("gist", sa.Text(), nullable=False, server_default=""))
    op.add_column("held_replies", sa.Column("reason", sa.Text(), nullable=False, server_default=""))
    op.add_column("held_replies", sa.Column("posted", sa.Boolean(), nullable=True))
    op.add_column("held_replies", sa.Column("decided_at", sa.DateTime(timezone=True), nullable=True))
    op.execute("UPDATE held_replies SET decided_at = created_at WHERE approved IS NOT NULL")


def downgrade() -> None:
    op.execute("DELETE FROM held_replies WHERE posted IS NOT NULL")
    for column in ("decided_at", "posted", "reason", "gist"):
        op.drop_column("held_replies", column)
    op.drop_index("ix_tallies_facet_value", "tallies")
    for rank in _RANKS:
        op.drop_index(f"ix_groups_action_{rank}_id", "groups")
        op.create_index(f"ix_groups_package_{rank}_id", "groups", ["package", rank, "id"])
    for column in ("handled_action", "handled_at", "action"):
        op.drop_column("groups", column)
