"""The first tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "aliases",
        sa.Column("chat_id", sa.Integer(), nullable=False),
        sa.Column("message_id", sa.Text(), nullable=False),
        sa.Column("bot_id", sa.Text(), nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.Column("time", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("chat_id", "message_id", "bot_id", "seq", "time"),
        sqlite_with_rowid=False,
    )
    op.create_table("bots", sa.Column("bot_id", sa.Text(), nullable=False), sa.PrimaryKeyConstraint("bot_id"))
    op.create_table(
        "breakers",
        sa.Column("scope", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("resumed_at", sa.Double(), server_default="0", nullable=False),
        sa.Column("tripped_at", sa.Double(), nullable=True),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("revision", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("judged_revision", sa.BigInteger(), server_default="0", nullable=False),
        sa.PrimaryKeyConstraint("scope"),
    )
    op.create_table(
        "chats",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("group_id", sa.Text(), nullable=False),
        sa.Column("bot_id", sa.Text(), nullable=False),
        sa.Column("last_seq", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("newest_time", sa.BigInteger(), server_default="0", nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("group_id"),
    )
    op.create_table(
        "erasures",
        sa.Column("account", sa.Text(), nullable=False),
        sa.Column("through", sa.BigInteger(), nullable=False),
        sa.Column("opted_in", sa.Boolean(), nullable=False),
        sa.Column("user_id", sa.Text(), nullable=True),
        sa.Column("finished", sa.Boolean(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("account"),
    )
    op.create_table(
        "event_counters",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "former_bots", sa.Column("bot_id", sa.Text(), nullable=False), sa.PrimaryKeyConstraint("bot_id")
    )
    op.create_table(
        "identities",
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("person", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("user_id"),
    )
    op.create_index(op.f("ix_identities_person"), "identities", ["person"])
    op.create_table(
        "llm_months",
        sa.Column("month", sa.Text(), nullable=False),
        sa.Column("cost", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("month"),
    )
    op.create_table(
        "llm_usage",
        sa.Column("day", sa.Text(), nullable=False),
        sa.Column("purpose", sa.Text(), nullable=False),
        sa.Column("group_id", sa.Text(), nullable=False),
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("requests", sa.Integer(), server_default="0", nullable=False),
        sa.Column("prompt_tokens", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("cached_tokens", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("completion_tokens", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("cost", sa.BigInteger(), server_default="0", nullable=False),
        sa.PrimaryKeyConstraint("day", "purpose", "group_id", "user_id"),
    )
    op.create_table(
        "memories",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("bot_id", sa.Text(), nullable=False),
        sa.Column("scope", sa.Text(), nullable=False),
        sa.Column("place", sa.Text(), nullable=False),
        sa.Column("layer", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("topic", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("detail", sa.Text(), nullable=False),
        sa.Column("affect", sa.Integer(), nullable=False),
        sa.Column("pinned", sa.Boolean(), nullable=False),
        sa.Column("time", sa.Double(), nullable=False),
        sa.Column("closed_at", sa.Double(), nullable=True),
        sa.Column("superseded_by", sa.Integer(), nullable=True),
        sa.Column("attributes", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index("memories_by_author", "memories", ["author", "bot_id", "scope", "layer"])
    op.create_index("memories_by_place", "memories", ["bot_id", "scope", "place", "layer", "time"])
    op.create_index("memories_by_subject", "memories", ["subject", "layer", "topic", "time"])
    op.create_table(
        "pallas_cursors",
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("last_id", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("source"),
    )
    op.create_table(
        "pallas_gaps",
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("first_id", sa.BigInteger(), nullable=False),
        sa.Column("last_id", sa.BigInteger(), nullable=False),
        sa.Column("noticed_at", sa.Double(), nullable=False),
        sa.Column("next_transaction", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("source", "first_id"),
    )
    op.create_table(
        "bookmarks",
        sa.Column("chat_id", sa.Integer(), nullable=False),
        sa.Column("bot_id", sa.Text(), nullable=False),
        sa.Column("first_seq", sa.BigInteger(), nullable=False),
        sa.Column("live_seq", sa.BigInteger(), nullable=False),
        sa.Column("history_seq", sa.BigInteger(), nullable=False),
        sa.Column("served_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["chat_id"], ["chats.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("chat_id", "bot_id"),
    )
    op.create_table(
        "decisions",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("chat_id", sa.Integer(), nullable=False),
        sa.Column("time", sa.Double(), nullable=False),
        sa.Column("bot_id", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.Column("turn_id", sa.Text(), nullable=True),
        sa.Column("topic", sa.BigInteger(), nullable=True),
        sa.Column("summary_id", sa.Integer(), nullable=True),
        sa.Column("message_seqs", sa.JSON(), nullable=False),
        sa.Column("scores", sa.JSON(), nullable=False),
        sa.Column("keywords", sa.JSON(), nullable=False),
        sa.Column("source_ids", sa.JSON(), nullable=False),
        sa.Column("memory_ids", sa.JSON(), nullable=False),
        sa.Column("reply_ids", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["chat_id"], ["chats.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("decisions_by_chat", "decisions", ["chat_id", "id"])
    op.create_index("decisions_by_kind", "decisions", ["chat_id", "kind", "time"])
    op.create_table(
        "event_revisions",
        sa.Column("memory_id", sa.Integer(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["memory_id"], ["memories.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("memory_id"),
    )
    op.create_index(op.f("ix_event_revisions_revision"), "event_revisions", ["revision"])
    op.create_table(
        "exposure_days",
        sa.Column("chat_id", sa.Integer(), nullable=False),
        sa.Column("day", sa.Text(), nullable=False),
        sa.Column("control", sa.Boolean(), nullable=False),
        sa.Column("resumed_at", sa.Double(), nullable=False),
        sa.Column("turns", sa.Integer(), nullable=False),
        sa.Column("follow_ups", sa.Integer(), nullable=False),
        sa.Column("negatives", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["chat_id"], ["chats.id"]),
        sa.PrimaryKeyConstraint("chat_id", "day", "control", "resumed_at"),
        sqlite_with_rowid=False,
    )
    op.create_index("exposure_days_by_day", "exposure_days", ["day", "chat_id"])
    op.create_table(
        "exposures",
        sa.Column("turn_id", sa.Text(), nullable=False),
        sa.Column("chat_id", sa.Integer(), nullable=False),
        sa.Column("bot_id", sa.Text(), nullable=False),
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("day", sa.Text(), nullable=False),
        sa.Column("control", sa.Boolean(), nullable=False),
        sa.Column("injection_types", sa.JSON(), nullable=False),
        sa.Column("source_ids", sa.JSON(), nullable=False),
        sa.Column("delivery_source", sa.Text(), nullable=False),
        sa.Column("delivered_at", sa.Double(), nullable=False),
        sa.Column("after_seq", sa.BigInteger(), nullable=False),
        sa.Column("resumed_at", sa.Double(), nullable=False),
        sa.Column("outcome", sa.Text(), nullable=True),
        sa.Column("cause", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["chat_id"], ["chats.id"]),
        sa.PrimaryKeyConstraint("turn_id"),
    )
    op.create_index("exposures_by_chat", "exposures", ["chat_id", "bot_id", "delivered_at"])
    op.create_index("exposures_by_outcome", "exposures", ["outcome", "delivered_at"])
    op.create_index(
        "exposures_by_source", "exposures", ["chat_id", "bot_id", "delivery_source", "delivered_at"]
    )
    op.create_table(
        "glosses",
        sa.Column("chat_id", sa.Integer(), nullable=False),
        sa.Column("term", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("meaning", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["chat_id"], ["chats.id"]),
        sa.PrimaryKeyConstraint("chat_id", "term"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "lexicon_progress",
        sa.Column("chat_id", sa.Integer(), nullable=False),
        sa.Column("asked_seq", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("replayed_seq", sa.BigInteger(), server_default="0", nullable=False),
        sa.ForeignKeyConstraint(["chat_id"], ["chats.id"]),
        sa.PrimaryKeyConstraint("chat_id"),
    )
    op.create_table(
        "memory_sources",
        sa.Column("memory_id", sa.Integer(), nullable=False),
        sa.Column("chat_id", sa.Integer(), nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["memory_id"], ["memories.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("memory_id", "chat_id", "seq", "user_id"),
    )
    op.create_index("memory_sources_by_message", "memory_sources", ["chat_id", "seq"])
    op.create_index("memory_sources_by_user", "memory_sources", ["user_id"])
    op.create_table(
        "memory_vectors",
        sa.Column("memory_id", sa.Integer(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("checksum", sa.BigInteger(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["memory_id"], ["memories.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("memory_id", "model"),
    )
    op.create_table(
        "messages",
        sa.Column("chat_id", sa.Integer(), nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.Column("time", sa.BigInteger(), nullable=False),
        sa.Column("bot_id", sa.Text(), nullable=False),
        sa.Column("message_id", sa.Text(), nullable=False),
        sa.Column("quote_id", sa.Text(), nullable=True),
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("sender_name", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("mentions", sa.Text(), nullable=False),
        sa.Column("is_speech", sa.Boolean(), nullable=False),
        sa.Column("is_live", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["chat_id"], ["chats.id"]),
        sa.PrimaryKeyConstraint("chat_id", "seq"),
        sqlite_with_rowid=False,
    )
    op.create_index("messages_by_time", "messages", ["chat_id", "time", "seq"])
    op.create_table(
        "openings",
        sa.Column("chat_id", sa.Integer(), nullable=False),
        sa.Column("time", sa.Double(), nullable=False),
        sa.Column("memory_id", sa.Integer(), nullable=False),
        sa.Column("after_seq", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(["chat_id"], ["chats.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("chat_id", "time"),
    )
    op.create_table(
        "progress",
        sa.Column("chat_id", sa.Integer(), nullable=False),
        sa.Column("paired_seq", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("refreshed_seq", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("swept_seq", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("revision", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("swept_revision", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("swept_settings", sa.Text(), server_default="", nullable=False),
        sa.Column("swept_at", sa.Double(), server_default="0", nullable=False),
        sa.Column("served_at", sa.Double(), server_default="0", nullable=False),
        sa.Column("funnel", sa.JSON(), server_default="{}", nullable=False),
        sa.Column("holdup", sa.Text(), nullable=True),
        sa.Column("failure", sa.Text(), nullable=True),
        sa.Column("retry", sa.Text(), nullable=True),
        sa.Column("reports", sa.JSON(), server_default="{}", nullable=False),
        sa.Column("failing_checks", sa.JSON(), server_default="[]", nullable=False),
        sa.ForeignKeyConstraint(["chat_id"], ["chats.id"]),
        sa.PrimaryKeyConstraint("chat_id"),
    )
    op.create_table(
        "rulings",
        sa.Column("chat_id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["chat_id"], ["chats.id"]),
        sa.PrimaryKeyConstraint("chat_id", "kind", "subject"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "exposure_bubbles",
        sa.Column("turn_id", sa.Text(), nullable=False),
        sa.Column("message_id", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["turn_id"], ["exposures.turn_id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("turn_id", "message_id"),
        sqlite_with_rowid=False,
    )
    op.create_index("bubbles_by_message", "exposure_bubbles", ["message_id"])
    op.create_table(
        "gloss_sources",
        sa.Column("chat_id", sa.Integer(), nullable=False),
        sa.Column("term", sa.Text(), nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["chat_id", "term"], ["glosses.chat_id", "glosses.term"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("chat_id", "term", "seq"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "pairs",
        sa.Column("chat_id", sa.Integer(), nullable=False),
        sa.Column("reply_seq", sa.BigInteger(), nullable=False),
        sa.Column("trigger_seq", sa.BigInteger(), nullable=False),
        sa.Column("time", sa.BigInteger(), nullable=False),
        sa.Column("trigger_id", sa.Text(), nullable=False),
        sa.Column("reply_id", sa.Text(), nullable=False),
        sa.Column("trigger_user_id", sa.Text(), nullable=False),
        sa.Column("reply_user_id", sa.Text(), nullable=False),
        sa.Column("trigger_text", sa.Text(), nullable=False),
        sa.Column("reply_text", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("quoted", sa.Boolean(), nullable=False),
        sa.Column("confidence", sa.Double(), nullable=False),
        sa.Column("score", sa.Double(), nullable=False),
        sa.Column("pooled_at", sa.BigInteger(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("misses", sa.Integer(), server_default="0", nullable=False),
        sa.Column("is_reply_pair", sa.Boolean(), nullable=True),
        sa.Column("transferable", sa.Boolean(), nullable=True),
        sa.Column("action", sa.Text(), nullable=True),
        sa.Column("relation", sa.Text(), nullable=True),
        sa.Column("form", sa.Text(), nullable=True),
        sa.Column("intensity", sa.Text(), nullable=True),
        sa.Column("labeller", sa.Text(), nullable=True),
        sa.Column("model", sa.Text(), nullable=True),
        sa.Column("prompt_hash", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["chat_id", "reply_seq"], ["messages.chat_id", "messages.seq"], ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["chat_id", "trigger_seq"], ["messages.chat_id", "messages.seq"], ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("chat_id", "reply_seq"),
        sqlite_with_rowid=False,
    )
    op.create_index("pairs_by_state", "pairs", ["chat_id", "state", "time"])
    op.create_index("pairs_by_time", "pairs", ["chat_id", "time"])
    op.create_index("pairs_by_trigger", "pairs", ["chat_id", "trigger_seq"])
