"""Which messages came from a file that gave only their minute."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column(
        "messages", sa.Column("lacks_seconds", sa.Boolean(), nullable=False, server_default=sa.false())
    )
