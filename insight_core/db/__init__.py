"""The record: SQLite or PostgreSQL through one code path. Each module holds the queries of one subject."""

from insight_core.db.database import Store

__all__ = ["Store"]
