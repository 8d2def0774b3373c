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

# Those who asked where no warning can be sent. They are not recorded, and not erased until they confirm.
opt_outs = Table(
    "opt_outs",
    metadata,
    Column("user_id", Text, primary_key=True),
    Column("group_id", Text, nullable=False),  # the chat in which they last asked
    Column("time", BigInteger, nullable=False),
)

# What erased members were called, so that talk about them is still known for that. No row names an account.
erased_names = Table(
    "erased_names",
    metadata,
    Column("group_id", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("key", Text, nullable=False),  # random; a group's rows share one, until groups are merged
    Column("length", Integer, nullable=False),  # of the name, in characters
)
