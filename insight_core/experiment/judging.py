"""A group's or the fleet's verdict, from the store."""

from sqlalchemy import Connection

from insight_core.base.settings import Settings
from insight_core.base.settings.experiment import ExperimentSettings
from insight_core.db import Store
from insight_core.db.breakers import FLEET, Breaker, find_breaker, trip
from insight_core.db.chats import Chat
from insight_core.experiment.arms import read_arms
from insight_core.experiment.evidence import decide
from insight_core.experiment.verdicts import State, Verdict


def scope_of(chat: Chat | None) -> int:
    """Here and below, no chat means the fleet."""
    return chat.id if chat else FLEET


def read_verdict(settings: Settings, connection: Connection, chat: Chat | None) -> Verdict:
    """It says `tripped` only once that is latched, so that no file stops injection and then takes it back."""
    breaker = find_breaker(connection, scope_of(chat)) or Breaker(scope_of(chat))
    arms = read_arms(connection, breaker)
    decision = decide(*arms, _rules(settings, chat))
    unlatched = State.COLLECTING if decision.state is State.TRIPPED else decision.state
    return Verdict(
        bot_id=chat.bot_id if chat else None,
        group_id=chat.group_id if chat else None,
        state=unlatched if breaker.tripped_at is None else State.TRIPPED,
        reason=breaker.reason or decision.reason,
        injected=arms.injected.report(),
        control=arms.control.report(),
        z=None if decision.z is None else round(decision.z, 2),
        tripped_at=breaker.tripped_at,
        resumed_at=breaker.resumed_at or None,
    )


def trip_if_harmful(store: Store, settings: Settings, chat: Chat | None, now: float) -> None:
    with store.read() as connection:
        breaker = find_breaker(connection, scope_of(chat))
        if breaker is None or breaker.tripped_at is not None:
            return
        decision = decide(*read_arms(connection, breaker), _rules(settings, chat))
    if decision.state is State.TRIPPED:
        with store.write() as connection:
            trip(connection, breaker, decision.reason, now)


def _rules(settings: Settings, chat: Chat | None) -> ExperimentSettings:
    return (settings.for_group(chat.group_id) if chat else settings).experiment
