"""What the LLM has cost."""

from sqlalchemy import (
    BigInteger,
    Column,
    Integer,
    Table,
    Text,
)

from insight_core.store.schema.base import metadata

# One row a day, locked by whoever reserves a request on that day.
llm_days = Table("llm_days", metadata, Column("day", Text, primary_key=True))

llm_usage = Table(
    "llm_usage",
    metadata,
    Column("day", Text, primary_key=True),
    Column("purpose", Text, primary_key=True),
    Column("group_id", Text, primary_key=True),
    Column("requests", Integer, nullable=False, server_default="0"),
    Column("prompt_tokens", BigInteger, nullable=False, server_default="0"),
    Column("cached_tokens", BigInteger, nullable=False, server_default="0"),
    Column("completion_tokens", BigInteger, nullable=False, server_default="0"),
)
