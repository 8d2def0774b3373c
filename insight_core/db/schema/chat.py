"""Chats and their messages."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    false,
)

from insight_core.db.schema.base import metadata

bots = Table("bots", metadata, Column("bot_id", Text, primary_key=True))

chats = Table(
    "chats",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("group_id", Text, nullable=False, unique=True),  # or the id of a private chat, "bot/user"
    Column("bot_id", Text, nullable=False),  # the collector
    # Numbers are handed out under this row's lock, so they commit in order and no cursor skips one.
    Column("last_seq", BigInteger, nullable=False, server_default="0"),
    Column("newest_time", BigInteger, nullable=False, server_default="0"),
)

# The `bot_id` of a row that no account saw. It holds one side of an imported example, so that the example
# can be shown and erased, and is no part of the chat's history.
STAND_IN = ""

messages = Table(
    "messages",
    metadata,
    Column("chat_id", ForeignKey("chats.id"), primary_key=True),
    Column("seq", BigInteger, primary_key=True),
    Column("time", BigInteger, nullable=False),
    Column("bot_id", Text, nullable=False),  # the account whose ids the next two columns use
    Column("message_id", Text, nullable=False),
    Column("quote_id", Text),
    Column("user_id", Text, nullable=False),
    Column("sender_name", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("mentions", Text, nullable=False),  # user ids, separated by spaces
    Column("is_speech", Boolean, nullable=False),
    Column("is_live", Boolean, nullable=False),  # recorded as it was said, not imported
    Column("lacks_seconds", Boolean, nullable=False, server_default=false()),  # `time` is only its minute
    Index("messages_by_time", "chat_id", "time", "seq"),
    sqlite_with_rowid=False,
)

# A recalled message keeps its row without its words, so that a redelivery is still known for one.
IS_BLANK = (messages.c.text == "") & ~messages.c.is_speech

# Every platform id under which a message was seen. Ids repeat, so one can name several messages.
aliases = Table(
    "aliases",
    metadata,
    Column("chat_id", Integer, primary_key=True),
    Column("message_id", Text, primary_key=True),
    Column("bot_id", Text, primary_key=True),
    Column("seq", BigInteger, primary_key=True),
    Column("time", BigInteger, primary_key=True),
    sqlite_with_rowid=False,
)
