"""The list of recalls, and the blank messages whose traces have yet to go."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "retractions",
        sa.Column("chat_key", sa.Text(), primary_key=True),
        sa.Column("time", sa.BigInteger(), primary_key=True),
        sa.Column("bot_id", sa.Text(), primary_key=True),
        sa.Column("message_id", sa.Text(), primary_key=True),
        sa.Column("said_at", sa.BigInteger()),
        sa.Column("pin_id", sa.Integer()),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "withdrawals",
        sa.Column("chat_id", sa.Integer(), primary_key=True),
        sa.Column("seq", sa.BigInteger(), primary_key=True),
        sqlite_with_rowid=False,
    )
