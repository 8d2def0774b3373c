"""How far back each group's history has been read. An upgraded home starts from its newest message."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("progress", sa.Column("read_back_time", sa.BigInteger()))
    op.add_column("progress", sa.Column("read_back_seq", sa.BigInteger()))
