"""One tick of the experiment, and resuming. Each step can be repeated, so a killed tick loses nothing."""

import logging
from dataclasses import dataclass

from sqlalchemy import Connection

from insight_core.base.errors import DamagedFileError, NotFoundError, describe
from insight_core.base.materialized import read_document
from insight_core.base.messages.private import private_peer
from insight_core.db import breakers
from insight_core.db.chats import Chat, chat_by_id
from insight_core.db.exposures import settle, unsettled
from insight_core.experiment.judging import scope_of, trip_if_harmful
from insight_core.experiment.outcomes import outcome_of
from insight_core.experiment.reactions import read_reactions
from insight_core.experiment.verdicts import VERDICT_FILE, State, Verdict, fleet_verdict_file
from insight_core.models.exposures import Cause, Outcome
from insight_core.pipeline.rebuild import rebuild, rebuild_fleet_verdict
from insight_core.pipeline.stages import downstream_of
from insight_core.workspace import Workspace

log = logging.getLogger(__name__)

# Dagster gives a tick 60 seconds. What is left over goes first in the next.
EXPOSURES_A_TICK = 2000


@dataclass(frozen=True)
class Trip:
    chat: Chat | None  # None for the fleet
    at: float


def settle_exposures(workspace: Workspace, limit: int = EXPOSURES_A_TICK) -> int:
    """Settle the oldest exposures whose outcome is certain, and say how many this caller settled."""
    with workspace.store.read() as connection:
        waiting = unsettled(connection, limit)
    settled = 0
    for recorded in waiting:
        now = workspace.clock()  # before reading, or the window could close on messages that were not read
        with workspace.store.read() as connection:
            chat = chat_by_id(connection, recorded.exposure.chat_id)
            settings = workspace.settings.for_group(chat.group_id)
            speakers = workspace.speakers(connection, chat.group_id)
            reactions = read_reactions(
                connection, chat, speakers, recorded, settings.experiment.window_seconds
            )
        if outcome := outcome_of(recorded.exposure, reactions, settings, now):
            cause = Cause.REBUKE.value if outcome is Outcome.NEGATIVE else None
            with workspace.store.write() as connection:
                settled += settle(connection, recorded.exposure.turn_id, outcome, cause)
    return settled


def update_verdicts(workspace: Workspace) -> None:
    """Judge the groups whose counts changed, and the fleet with them."""
    with workspace.store.read() as connection:
        changed = {each: _chat_of(connection, each) for each in breakers.unjudged_breakers(connection)}
    # With no good copy of the fleet's file, no group is injected.
    if changed or (fleet_verdict_file(workspace.home).exists() and _state_on_disk(workspace, None) is None):
        _judge(workspace, None)
    for breaker, chat in changed.items():
        if chat is None or private_peer(chat.group_id) or _judge(workspace, chat):
            with workspace.store.write() as connection:
                breakers.note_judged(connection, breaker)
    # With its file lost, a stopped group would be injected again after a restart.
    for each in trips(workspace):
        if _state_on_disk(workspace, each.chat) is not State.TRIPPED:
            _judge(workspace, each.chat)


def trips(workspace: Workspace) -> list[Trip]:
    """Whatever is stopped now."""
    with workspace.store.read() as connection:
        return [
            Trip(_chat_of(connection, breaker), breaker.tripped_at or 0)
            for breaker in breakers.tripped_breakers(connection)
        ]


def resume(workspace: Workspace, chat: Chat | None) -> bool:
    """Let a group, or the fleet, inject again at once, on a fresh count. Says whether it was stopped."""
    with workspace.store.write() as connection:
        was_stopped = breakers.reset(connection, scope_of(chat), workspace.clock())
    _write_verdict(workspace, chat)
    return was_stopped


def _judge(workspace: Workspace, chat: Chat | None) -> bool:
    """One folder that cannot be written must not keep the other breakers from working."""
    trip_if_harmful(workspace.store, workspace.settings, chat, workspace.clock())
    try:
        _write_verdict(workspace, chat)
    except OSError as error:
        log.error("A verdict was not written, and is tried again: %s", describe(error))
        return False
    return True


def _write_verdict(workspace: Workspace, chat: Chat | None) -> None:
    if chat:
        rebuild(workspace, chat, downstream_of("exposure_outcomes"))
    else:
        rebuild_fleet_verdict(workspace)


def _state_on_disk(workspace: Workspace, chat: Chat | None) -> State | None:
    path = workspace.folder(chat) / VERDICT_FILE if chat else fleet_verdict_file(workspace.home)
    try:
        return read_document(path, Verdict).state
    except DamagedFileError, NotFoundError, OSError:
        return None


def _chat_of(connection: Connection, breaker: breakers.Breaker) -> Chat | None:
    return None if breaker.scope == breakers.FLEET else chat_by_id(connection, breaker.scope)
