"""The stored reason for each decision."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from enum import StrEnum

from sqlalchemy import Connection, select

from insight_core.base.clock import DAY
from insight_core.base.errors import NotFoundError
from insight_core.db.schema.chat import chats
from insight_core.db.schema.decisions import decisions
from insight_core.db.schema.experiment import exposures

KEPT_DAYS = 30


class Kind(StrEnum):
    WOKEN = "woken"
    UNASKED = "unasked"
    PROTOCOL = "protocol"
    OPENING = "opening"
    QUIET = "quiet"  # an admin asked for quiet until `scores["until"]`


@dataclass(frozen=True, slots=True, kw_only=True)
class Decision:
    id: int = 0  # until it is stored
    chat_id: int
    time: float
    bot_id: str
    kind: str
    outcome: str  # "sent", or in one word why not
    turn_id: str | None = None
    topic: int | None = None  # the seq of the message that opened it
    summary_id: int | None = None
    message_seqs: Sequence[int] = ()  # what it answered or considered
    scores: Mapping[str, float] = field(default_factory=dict)
    keywords: Sequence[str] = ()  # as digests, since a trending word is a member's
    source_ids: Sequence[str] = ()
    memory_ids: Sequence[int] = ()
    reply_ids: Sequence[str] = ()
    removed: Sequence[str] = ()  # what the outgoing gate took out of the reply, each cause in one word


def add_decision(connection: Connection, decision: Decision) -> None:
    """Also drops the chat's expired ones of that kind. An erased chat gets none."""
    if connection.scalar(select(chats.c.id).filter_by(id=decision.chat_id)) is None:
        return
    alike = decisions.delete().filter_by(chat_id=decision.chat_id, kind=str(decision.kind))
    connection.execute(alike.where(decisions.c.time < decision.time - KEPT_DAYS * DAY))
    connection.execute(
        decisions.insert(), {name: value for name, value in asdict(decision).items() if name != "id"}
    )


def get_decision(connection: Connection, decision_id: int) -> Decision:
    for row in connection.execute(select(decisions).filter_by(id=decision_id)).mappings():
        return Decision(**row)
    raise NotFoundError(f"No decision {decision_id}. They are kept for {KEPT_DAYS} days.")


def latest_decisions(
    connection: Connection,
    chat_id: int | None = None,
    before_id: int | None = None,
    limit: int = 50,
    kind: Kind | None = None,
) -> list[Decision]:
    """Newest first."""
    wanted = {
        name: value for name, value in {"chat_id": chat_id, "kind": kind and kind.value}.items() if value
    }
    query = select(decisions).filter_by(**wanted).order_by(decisions.c.id.desc()).limit(limit)
    if before_id:
        query = query.where(decisions.c.id < before_id)
    return [Decision(**row) for row in connection.execute(query).mappings()]


def quiet_until(connection: Connection, chat_id: int) -> float:
    return next(
        (each.scores["until"] for each in latest_decisions(connection, chat_id, limit=1, kind=Kind.QUIET)), 0
    )


def reactions(connection: Connection, chat_id: int, since: float) -> list[tuple[list[str], str]]:
    """For each settled reply that nobody had asked for: its topic's keywords, and how it was taken."""
    query = (
        select(decisions.c.keywords, exposures.c.outcome)
        .join(exposures, exposures.c.turn_id == decisions.c.turn_id)
        .where(
            decisions.c.chat_id == chat_id, decisions.c.kind == Kind.UNASKED.value, decisions.c.time >= since
        )
    )
    return [(keywords, outcome) for keywords, outcome in connection.execute(query) if outcome]
