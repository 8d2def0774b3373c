"""What the LLM has cost. Money is counted in millionths of the prices' currency."""

from sqlalchemy import (
    BigInteger,
    Column,
    Integer,
    Table,
    Text,
)

from insight_core.db.schema.base import metadata

# One row a month, locked by whoever charges anything in that month.
llm_months = Table(
    "llm_months",
    metadata,
    Column("month", Text, primary_key=True),
    Column("cost", BigInteger, nullable=False),
)

llm_usage = Table(
    "llm_usage",
    metadata,
    Column("day", Text, primary_key=True),
    Column("purpose", Text, primary_key=True),
    Column("group_id", Text, primary_key=True),  # a chat id; empty for a forgotten member's private chat
    Column("user_id", Text, primary_key=True),  # empty if no member asked; empty or a pseudonym once erased
    Column("requests", Integer, nullable=False, server_default="0"),
    Column("prompt_tokens", BigInteger, nullable=False, server_default="0"),
    Column("cached_tokens", BigInteger, nullable=False, server_default="0"),
    Column("completion_tokens", BigInteger, nullable=False, server_default="0"),
    Column("cost", BigInteger, nullable=False, server_default="0"),
)
