"""The conversations that the bot has opened, or tried to."""

from typing import NamedTuple

from sqlalchemy import Connection, select

from insight_core.db.database import insert_or_update
from insight_core.db.schema.openings import openings

_READ = 100


class Opening(NamedTuple):
    chat_id: int
    time: float
    memory_id: int
    after_seq: int | None


def latest_openings(connection: Connection, chat_id: int) -> list[Opening]:
    """Newest first."""
    query = select(openings).filter_by(chat_id=chat_id).order_by(openings.c.time.desc()).limit(_READ)
    return [Opening(*row) for row in connection.execute(query)]


def save_opening(connection: Connection, opening: Opening) -> None:
    insert_or_update(connection, openings, [opening._asdict()])
