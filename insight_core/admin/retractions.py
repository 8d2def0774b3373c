"""Recalled messages. A recall is listed and its message blanked at once; what was learned goes after."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import batched

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import Connection

from insight_core.base.home import Home
from insight_core.base.messages.events import RecallEvent
from insight_core.base.messages.model import Message
from insight_core.base.settings.bot import Mode
from insight_core.db import retractions as listing
from insight_core.db.chats import Chat, all_chats, chat_by_id, find_chat, lock_chats
from insight_core.db.repeats import pins_asked_for
from insight_core.db.retractions import Retraction, Sighting, chat_key
from insight_core.db.schema.memory import memories
from insight_core.memory.forgetting import erase_memories
from insight_core.models.memories import Memory
from insight_core.workspace import Workspace

log = logging.getLogger(__name__)

_LINE = TypeAdapter(Retraction)
_PER_TRANSACTION = 20


def retract(workspace: Workspace, chat_id: str, recalls: Sequence[RecallEvent]) -> int:
    """List one chat's recalls, and blank their messages. Returns how many of those are stored."""
    with workspace.store.read() as connection:
        if workspace.settings.mode_of(chat_id) is Mode.OFF and find_chat(connection, chat_id) is None:
            return 0
    stored = 0
    for part in batched(map(_as_retraction, recalls), _PER_TRANSACTION):
        with workspace.store.write() as connection:
            seen: Mapping[str, list[Sighting]] = {}
            if chat := find_chat(connection, chat_id):
                # Or a recorder could store the message unseen, and not yet see the recall.
                lock_chats(connection, {chat_id: chat.bot_id})
                seen = listing.sightings(connection, chat, {each.message_id for each in part})
                listing.enforce(connection, chat, part)
            targets = [each.target(seen.get(each.message_id, ())) for each in part]
            dated = (
                replace(each, said_at=at.time if at else None) for each, at in zip(part, targets, strict=True)
            )
            _write_ledger(workspace.home, listing.add_retractions(connection, dated))
        stored += len({target.seq for target in targets if target})
    return stored


def retract_pin(workspace: Workspace, recall: RecallEvent, pin: Memory) -> None:
    """For a request whose message was never stored."""
    listed = [replace(_as_retraction(recall), said_at=int(pin.time), pin_id=pin.id)]
    with workspace.store.write() as connection:
        _write_ledger(workspace.home, listing.add_retractions(connection, listed))
    _erase_pins(workspace, listed)


def drop_late_pins(workspace: Workspace, chat: Chat, request: Message) -> None:
    """A recall can overtake the pin that its message asked for, which then rests on nothing."""
    with workspace.store.read() as connection:
        if not listing.any_blank(connection, chat, [request.seq]):
            return
        late = pins_asked_for(connection, request.user_id, request.time, request.text)
    erase_memories(workspace.home, workspace.store, memories.c.id.in_(late))


def retractions_due(workspace: Workspace) -> bool:
    with workspace.store.read() as connection:
        return bool(listing.read_withdrawals(connection))


def finish_retractions(workspace: Workspace, chat_id: str | None = None) -> None:
    """Remove what was learned from the messages that recalls have blanked, in one chat or in all."""
    with workspace.store.read() as connection:
        due = listing.read_withdrawals(connection)
        chats = [chat_by_id(connection, each) for each in due]
    for chat in (each for each in chats if chat_id in (None, each.group_id)):
        from insight_core.admin.review import withdraw_messages  # brings in all of learning

        withdraw_messages(workspace, chat, due[chat.id])
        with workspace.store.write() as connection:
            listing.remove_withdrawals(connection, chat.id, due[chat.id])


def read_retraction_ledger(home: Home) -> list[Retraction]:
    """The copy of the list that outlives the database."""
    listed = []
    lines = home.retraction_list.read_bytes().splitlines() if home.retraction_list.exists() else []
    for number, line in enumerate(lines, 1):
        try:
            listed += [_LINE.validate_json(line)] if line else []
        except ValidationError:
            log.warning("Line %d of %s is damaged, and is passed over.", number, home.retraction_list)
    return listed


def retract_from_copy(copy: Workspace, listed: Iterable[Retraction], blanks: Iterable[Retraction]) -> None:
    """Apply later recalls to an older copy of a home. `blanks` count like them, but are not listed."""
    with copy.store.write() as connection:
        missed = listing.add_retractions(connection, listed)
        by_chat = defaultdict[str, list[Retraction]](list)
        for each in (*missed, *blanks):
            by_chat[each.chat_key].append(each)
        chats = {chat_key(chat.group_id): chat for chat in all_chats(connection)}
        strays = [each for each in missed if each.chat_key not in chats]
        for key, chat in chats.items():
            listing.enforce(
                connection, chat, [*by_chat[key], *_renamed(connection, chat, by_chat[key] + strays)]
            )
    _erase_pins(copy, missed)
    finish_retractions(copy)


def _renamed(connection: Connection, chat: Chat, listed: Sequence[Retraction]) -> list[Retraction]:
    """A rebind may have changed the chat's or the bot's id since, but not a message's id and second."""
    seen = listing.sightings(connection, chat, {each.message_id for each in listed})
    return [
        replace(each, bot_id=sighting.bot_id)
        for each in listed
        for sighting in seen.get(each.message_id, ())
        if sighting.time == each.said_at
    ]


def _as_retraction(recall: RecallEvent) -> Retraction:
    return Retraction(chat_key(recall.chat_id), recall.time, recall.bot_id, recall.message_id)


def _erase_pins(workspace: Workspace, listed: Iterable[Retraction]) -> None:
    for each in listed:
        if each.pin_id and each.said_at:  # the time too, as another home's backup has ids of its own
            then = memories.c.time.between(each.said_at, each.said_at + 1)
            erase_memories(workspace.home, workspace.store, (memories.c.id == each.pin_id) & then)


def _write_ledger(home: Home, listed: Sequence[Retraction]) -> None:
    if listed:
        with (
            home.lock("retractions"),
            open(home.retraction_list, "ab", opener=partial(os.open, mode=0o600)) as file,
        ):
            # Each line opens with its break, so that one which a crash cut short spoils no other.
            file.write(b"".join(b"\n" + _LINE.dump_json(each) for each in listed))
