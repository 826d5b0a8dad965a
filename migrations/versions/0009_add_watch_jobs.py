"""Add the release that a watch job tries"""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("new_release", sa.Text(), nullable=True))


def downgrade() -> None:
    op.execute("DELETE FROM jobs WHERE new_release IS NOT NULL")
    op.drop_column("jobs", "new_release")
