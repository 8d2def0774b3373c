"""What a rebind leaves behind."""

from sqlalchemy import Column, Table, Text

from insight_core.db.schema.base import metadata

# Accounts whose data has moved to another id. What they said is still our bot's, and no member's.
former_bots = Table("former_bots", metadata, Column("bot_id", Text, primary_key=True))
