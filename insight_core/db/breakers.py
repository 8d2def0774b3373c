"""Whether each group, and the fleet, is stopped."""

from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, func, select

from insight_core.db.database import insert_missing
from insight_core.db.schema.experiment import breakers

FLEET = 0  # no chat has this id


@dataclass(frozen=True, slots=True)
class Breaker:
    scope: int  # a chat's id, or FLEET
    resumed_at: float = 0  # only turns recorded since then count
    tripped_at: float | None = None
    reason: str | None = None  # the evidence when it tripped
    revision: int = 0  # rises with each settlement and resume
    judged_revision: int = 0  # the verdict files hold everything up to here


def add_breakers(connection: Connection, chat_id: int) -> None:
    insert_missing(connection, breakers, [{"scope": FLEET}, {"scope": chat_id}])


def find_breaker(connection: Connection, scope: int) -> Breaker | None:
    """None until there has been an exposure."""
    return next(iter(_where(connection, breakers.c.scope == scope)), None)


def all_breakers(connection: Connection) -> list[Breaker]:
    return _where(connection)


def unjudged_breakers(connection: Connection) -> list[Breaker]:
    return _where(connection, breakers.c.revision > breakers.c.judged_revision)


def tripped_breakers(connection: Connection) -> list[Breaker]:
    return _where(connection, breakers.c.tripped_at.is_not(None))


def last_resume(connection: Connection, chat_id: int) -> float:
    latest = select(func.max(breakers.c.resumed_at)).where(breakers.c.scope.in_([FLEET, chat_id]))
    return connection.scalar(latest) or 0


def note_change(connection: Connection, scope: int) -> None:
    connection.execute(breakers.update().filter_by(scope=scope).values(revision=breakers.c.revision + 1))


def note_judged(connection: Connection, seen: Breaker) -> None:
    connection.execute(breakers.update().filter_by(scope=seen.scope).values(judged_revision=seen.revision))


def trip(connection: Connection, seen: Breaker, reason: str, now: float) -> None:
    """Does nothing if it was resumed since it was `seen`, as the evidence no longer counts."""
    unchanged = breakers.update().filter_by(scope=seen.scope, resumed_at=seen.resumed_at, tripped_at=None)
    connection.execute(unchanged.values(tripped_at=now, reason=reason))


def reset(connection: Connection, scope: int, now: float) -> bool:
    """Whether it was tripped. One that was not keeps its count."""
    tripped = breakers.update().filter_by(scope=scope).where(breakers.c.tripped_at.is_not(None))
    afresh = tripped.values(resumed_at=now, tripped_at=None, reason=None, revision=breakers.c.revision + 1)
    return bool(connection.execute(afresh).rowcount)


def _where(connection: Connection, *conditions: ColumnElement[bool]) -> list[Breaker]:
    chosen = select(breakers).where(*conditions).order_by(breakers.c.scope)
    return [Breaker(*row) for row in connection.execute(chosen)]
