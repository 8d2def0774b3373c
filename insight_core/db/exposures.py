"""Exposures, and counting each one's outcome exactly once."""

from dataclasses import asdict, dataclass

from sqlalchemy import Connection, select

from insight_core.db.breakers import add_breakers, last_resume, note_change
from insight_core.db.database import insert_missing, upsert
from insight_core.db.erasures import is_forgotten
from insight_core.db.history import AnyRow
from insight_core.db.schema.chat import chats
from insight_core.db.schema.experiment import exposure_bubbles, exposure_days, exposures
from insight_core.models.exposures import DeliverySource, Exposure, Outcome


@dataclass(frozen=True, slots=True)
class Recorded:
    exposure: Exposure
    after_seq: int  # the chat's newest message at the time


def record_exposure(connection: Connection, exposure: Exposure) -> None:
    """A later call for the same turn only adds its bubbles' ids."""
    add_breakers(connection, exposure.chat_id)
    row = asdict(exposure) | {
        "delivery_source": str(exposure.delivery_source),
        "after_seq": connection.scalar(select(chats.c.last_seq).filter_by(id=exposure.chat_id)),
        "resumed_at": last_resume(connection, exposure.chat_id),
    }
    del row["message_ids"]
    if is_forgotten(connection, exposure.user_id):
        row["user_id"] = ""
    insert_missing(connection, exposures, [row])
    known = len(_bubble_ids(connection, exposure.turn_id))
    bubbles = [
        {"turn_id": exposure.turn_id, "message_id": message_id, "position": position}
        for position, message_id in enumerate(exposure.message_ids, known)
    ]
    insert_missing(connection, exposure_bubbles, bubbles)


def exposure_of_message(
    connection: Connection, chat_id: int, bot_id: str, message_id: str
) -> Exposure | None:
    """The latest, since platform ids repeat."""
    turns = select(exposure_bubbles.c.turn_id).filter_by(message_id=message_id)
    named = connection.execute(select(exposures).where(exposures.c.turn_id.in_(turns)))
    # Narrowed here, or the planner may walk the chat's whole history by time.
    rows = [row for row in named if (row.chat_id, row.bot_id) == (chat_id, bot_id)]
    return _recorded(connection, max(rows, key=lambda row: row.delivered_at)).exposure if rows else None


def last_delivery(connection: Connection, chat_id: int, bot_id: str, source: DeliverySource) -> float | None:
    times = select(exposures.c.delivered_at).filter_by(
        chat_id=chat_id, bot_id=bot_id, delivery_source=str(source)
    )
    latest: float | None = connection.scalar(times.order_by(exposures.c.delivered_at.desc()).limit(1))
    return latest


def unsettled(connection: Connection, limit: int) -> list[Recorded]:
    oldest = select(exposures).filter_by(outcome=None).order_by(exposures.c.delivered_at).limit(limit)
    return [_recorded(connection, row) for row in connection.execute(oldest).all()]


def next_exposure(connection: Connection, exposure: Exposure) -> Recorded | None:
    """The same bot's next reply in the chat."""
    row = connection.execute(
        select(exposures)
        .filter_by(chat_id=exposure.chat_id, bot_id=exposure.bot_id)
        .where(exposures.c.delivered_at > exposure.delivered_at)
        .order_by(exposures.c.delivered_at)
        .limit(1)
    ).first()
    return _recorded(connection, row) if row else None


def mark_negative(connection: Connection, turn_id: str, cause: str) -> bool:
    """Overrules any other outcome. `cause` is a `Cause`."""
    return settle(connection, turn_id, Outcome.NEGATIVE, str(cause))


def settle(connection: Connection, turn_id: str, outcome: Outcome, cause: str | None = None) -> bool:
    """Store the outcome and count it, unless another caller has. Says whether this one did."""
    row = connection.execute(select(exposures).filter_by(turn_id=turn_id).with_for_update()).first()
    if row is None or row.outcome == Outcome.NEGATIVE or (row.outcome and outcome is not Outcome.NEGATIVE):
        return False
    connection.execute(
        exposures.update().filter_by(turn_id=turn_id).values(outcome=str(outcome), cause=cause)
    )
    if row.injection_types:
        _count(connection, row, outcome)
    note_change(connection, row.chat_id)
    return True


def _count(connection: Connection, before: AnyRow, outcome: Outcome) -> None:
    day = {column.name: getattr(before, column.name) for column in exposure_days.primary_key}
    changes = {
        "turns": int(before.outcome is None),
        "follow_ups": (outcome is Outcome.FOLLOW_UP) - (before.outcome == Outcome.FOLLOW_UP),
        "negatives": int(outcome is Outcome.NEGATIVE),
    }
    added = {name: exposure_days.c[name] + change for name, change in changes.items()}
    insert = upsert(connection, exposure_days).values(day | changes)
    connection.execute(insert.on_conflict_do_update(index_elements=list(day), set_=added))


def _bubble_ids(connection: Connection, turn_id: str) -> tuple[str, ...]:
    ids = select(exposure_bubbles.c.message_id).filter_by(turn_id=turn_id)
    return tuple(connection.scalars(ids.order_by(exposure_bubbles.c.position)))


def _recorded(connection: Connection, row: AnyRow) -> Recorded:
    exposure = Exposure(
        row.turn_id,
        row.chat_id,
        row.bot_id,
        row.user_id,
        row.day,
        row.control,
        tuple(row.injection_types),
        tuple(row.source_ids),
        DeliverySource(row.delivery_source),
        _bubble_ids(connection, row.turn_id),
        row.delivered_at,
    )
    return Recorded(exposure, row.after_seq)
