"""The tables. A change here needs a migration in `migrations/versions`."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
)

metadata = MetaData()

bots = Table("bots", metadata, Column("bot_id", Text, primary_key=True))

chats = Table(
    "chats",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("group_id", Text, nullable=False, unique=True),
    Column("bot_id", Text, nullable=False),  # the collector
    # Numbers are handed out under this row's lock, so they commit in order and no cursor skips one.
    Column("last_seq", BigInteger, nullable=False, server_default="0"),
    Column("newest_time", BigInteger, nullable=False, server_default="0"),
)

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
    Index("messages_by_time", "chat_id", "time", "seq"),
    sqlite_with_rowid=False,
)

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

pairs = Table(
    "pairs",
    metadata,
    Column("chat_id", Integer, primary_key=True),
    Column("reply_seq", BigInteger, primary_key=True),
    Column("trigger_seq", BigInteger, nullable=False),
    Column("time", BigInteger, nullable=False),  # of the reply
    Column("trigger_id", Text, nullable=False),
    Column("reply_id", Text, nullable=False),
    Column("trigger_user_id", Text, nullable=False),
    Column("reply_user_id", Text, nullable=False),
    Column("trigger_text", Text, nullable=False),
    Column("reply_text", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("quoted", Boolean, nullable=False),
    Column("confidence", Double, nullable=False),
    Column("score", Double, nullable=False),
    Column("pooled_at", BigInteger, nullable=False),
    Column("state", Text, nullable=False),
    Column("misses", Integer, nullable=False, server_default="0"),  # answers that left it out
    Column("is_reply_pair", Boolean),
    Column("transferable", Boolean),
    Column("action", Text),
    Column("relation", Text),
    Column("form", Text),
    Column("intensity", Text),
    Column("labeller", Text),
    Column("model", Text),
    Column("prompt_hash", Text),
    ForeignKeyConstraint(["chat_id", "reply_seq"], ["messages.chat_id", "messages.seq"], ondelete="CASCADE"),
    ForeignKeyConstraint(
        ["chat_id", "trigger_seq"], ["messages.chat_id", "messages.seq"], ondelete="CASCADE"
    ),
    Index("pairs_by_state", "chat_id", "state", "time"),
    Index("pairs_by_time", "chat_id", "time"),
    Index("pairs_by_trigger", "chat_id", "trigger_seq"),
    sqlite_with_rowid=False,
)

# How far learning has come in each group; `progress.Progress` explains the columns.
progress = Table(
    "progress",
    metadata,
    Column("chat_id", ForeignKey("chats.id"), primary_key=True),
    Column("paired_seq", BigInteger, nullable=False, server_default="0"),
    Column("refreshed_seq", BigInteger, nullable=False, server_default="0"),
    Column("swept_seq", BigInteger, nullable=False, server_default="0"),
    Column("revision", BigInteger, nullable=False, server_default="0"),
    Column("swept_revision", BigInteger, nullable=False, server_default="0"),
    Column("swept_settings", Text, nullable=False, server_default=""),
    Column("swept_at", Double, nullable=False, server_default="0"),
    Column("served_at", Double, nullable=False, server_default="0"),
    Column("funnel", JSON, nullable=False, server_default="{}"),
    Column("holdup", Text),
    Column("failure", Text),
    Column("retry", Text),
    Column("reports", JSON, nullable=False, server_default="{}"),
    Column("failing_checks", JSON, nullable=False, server_default="[]"),
)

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
