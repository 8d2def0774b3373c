"""Deleting old by-products. Each call takes a few rows, so that no writer waits, and says how many."""

from sqlalchemy import ColumnElement, Connection, Table, func, select, tuple_

from insight_core.db.decisions import Kind
from insight_core.db.openings import latest_openings
from insight_core.db.schema.decisions import decisions
from insight_core.db.schema.experiment import exposures
from insight_core.db.schema.llm import llm_usage
from insight_core.db.schema.openings import openings

_AT_ONCE = 500


def delete_decisions(connection: Connection, before: float) -> int:
    """A request for quiet may still be in force, and goes only when a later one is stored."""
    return _delete_some(
        connection, decisions, decisions.c.time < before, decisions.c.kind != Kind.QUIET.value
    )


def delete_exposures(connection: Connection, before: float) -> int:
    """Verdicts read the counts by group-day, which stay."""
    # Settling one looks at the reply that came after it.
    waiting_since = connection.scalar(select(func.min(exposures.c.delivered_at)).filter_by(outcome=None))
    # Attention learns from how its unasked replies were taken.
    proactive = select(decisions.c.turn_id).where(
        decisions.c.kind == Kind.UNASKED.value, decisions.c.turn_id.is_not(None)
    )
    return _delete_some(
        connection,
        exposures,
        exposures.c.outcome.is_not(None),
        exposures.c.delivered_at < (before if waiting_since is None else min(before, waiting_since)),
        exposures.c.turn_id.not_in(proactive),
    )


def delete_usage(connection: Connection, first_day_kept: str) -> int:
    """The monthly ceiling has a total of its own."""
    return _delete_some(connection, llm_usage, llm_usage.c.day < first_day_kept)


def delete_openings(connection: Connection) -> int:
    """Those of one chat that are too far back to be read."""
    for chat_id in connection.scalars(select(openings.c.chat_id).distinct()).all():
        if read := latest_openings(connection, chat_id):
            unread = openings.c.chat_id == chat_id, openings.c.time < read[-1].time
            if deleted := _delete_some(connection, openings, *unread):
                return deleted
    return 0


def _delete_some(connection: Connection, table: Table, *conditions: ColumnElement[bool]) -> int:
    some = select(*table.primary_key).where(*conditions).limit(_AT_ONCE).correlate(None)
    return connection.execute(table.delete().where(tuple_(*table.primary_key).in_(some))).rowcount
