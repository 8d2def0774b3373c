"""What the outgoing gate took out of each reply."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("decisions", sa.Column("removed", sa.JSON(), nullable=False, server_default="[]"))
