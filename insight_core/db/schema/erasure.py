"""Who asked to be forgotten."""

from sqlalchemy import BigInteger, Boolean, Column, Integer, Table, Text

from insight_core.db.schema.base import metadata

erasures = Table(
    "erasures",
    metadata,
    Column("account", Text, primary_key=True),  # a digest of the user id
    Column("through", BigInteger, nullable=False),  # messages up to this time are refused for good
    Column("opted_in", Boolean, nullable=False),
    Column("user_id", Text),  # only until their rows are gone, so that a killed erasure can be finished
    Column("finished", Boolean, nullable=False),
    Column("revision", Integer, nullable=False),  # rises when an erasure begins and when its rows are gone
)
