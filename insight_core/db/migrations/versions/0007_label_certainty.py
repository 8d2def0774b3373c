"""How sure the labeller was of each example."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("pairs", sa.Column("certainty", sa.Double(), nullable=False, server_default="1"))
