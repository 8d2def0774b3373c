"""Storing an event among those already known: it merges with one, supersedes some, or stands alone."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from sqlalchemy import Connection

from insight_core.base.clock import DAY
from insight_core.base.errors import NotFoundError
from insight_core.base.settings.memory import MemorySettings
from insight_core.base.text import fold, one_line
from insight_core.db.memories import (
    accounts_of,
    add_memory,
    add_sources,
    delete_memories,
    read_memories,
    sources_of,
    update_memory,
)
from insight_core.db.schema.memory import memories
from insight_core.db.scope import Operator
from insight_core.memory.statements import restates
from insight_core.models.memories import Layer, Memory, Scope, SourceMessage


@dataclass(frozen=True)
class Reconciled:
    merges_with: Memory | None = None
    supersedes: list[Memory] = field(default_factory=list)
    outdated_by: Memory | None = None  # it arrived late, and something newer already says otherwise


def reconcile(
    event: Memory, rivals: Sequence[Memory], settings: MemorySettings, *, correction: bool
) -> Reconciled:
    """`rivals` are the open events of the same subject, place and topic, newest first."""
    if not event.topic:
        twins = (old for old in rivals if (old.text, old.time) == (event.text, event.time))
        return Reconciled(merges_with=next(twins, None))
    near = [old for old in rivals if abs(old.time - event.time) <= settings.merge_days * DAY]
    same = [old for old in near if restates(event.text, old.text, settings.merge_overlap)]
    # Words of different people stay apart: a person's own are shown in their private chat, hearsay is not.
    merges_with = None if correction else next((old for old in same if old.author == event.author), None)
    differing = list(rivals) if correction else [old for old in near if old not in same]
    newer = (old for old in differing if old.time > event.time and _may_replace(old, event, correction=False))
    replaced = [
        old for old in differing if old.time <= event.time and _may_replace(event, old, correction=correction)
    ]
    return Reconciled(merges_with, replaced, next(newer, None))


def remember(
    connection: Connection,
    event: Memory,
    settings: MemorySettings,
    sources: Iterable[SourceMessage] = (),
    *,
    correction: bool = False,
) -> Memory:
    """A `correction` says outright that the old belief is wrong, so it reaches pinned and older events."""
    event = replace(event, topic=fold(one_line(event.topic)))
    outcome = reconcile(event, _rivals(connection, event), settings, correction=correction)
    if outcome.merges_with:
        stored = _merged(outcome.merges_with, event)
        if stored != outcome.merges_with:
            update_memory(connection, stored)
        add_sources(connection, stored.id, sources)
    else:
        stored = add_memory(connection, event.replaced_by(outcome.outdated_by), sources)
    for old in outcome.supersedes:
        update_memory(connection, old.replaced_by(stored))
    return stored


def correct(connection: Connection, memory_id: int, text: str, now: float) -> Memory:
    """Put new words in place of a memory of any layer. The old one can be inspected and restored."""
    old = get_memory(connection, memory_id)
    new = add_memory(
        connection,
        replace(old, text=text, detail=text, time=max(now, old.time), closed_at=None, superseded_by=None),
        sources_of(connection, [old.id]),
    )
    update_memory(connection, old.replaced_by(new))
    return new


def restore(connection: Connection, memory_id: int, now: float) -> Memory:
    """Believe a superseded memory again, in place of whatever came to replace it."""
    old = get_memory(connection, memory_id)
    restored = replace(old, closed_at=None, superseded_by=None, time=max(now, old.time))
    successor_id = old.superseded_by
    while successor_id and (
        successors := read_memories(connection, Operator(), memories.c.id == successor_id)
    ):
        (successor,) = successors
        successor_id = successor.superseded_by
        if successor.closed_at is None:
            update_memory(connection, successor.replaced_by(restored))
    update_memory(connection, restored)
    return restored


def set_pinned(connection: Connection, memory_id: int, *, pinned: bool) -> Memory:
    changed = replace(get_memory(connection, memory_id), pinned=pinned)
    update_memory(connection, changed)
    return changed


def discard(connection: Connection, memory_id: int) -> None:
    delete_memories(connection, memories.c.id == get_memory(connection, memory_id).id)


def get_memory(connection: Connection, memory_id: int) -> Memory:
    for memory in read_memories(connection, Operator(), memories.c.id == memory_id):
        return memory
    raise NotFoundError(f"No memory {memory_id}. `insight memory list` shows the ids.")


def _rivals(connection: Connection, event: Memory) -> list[Memory]:
    column, place = memories.c, event.place
    accounts = accounts_of(connection, event.subject)
    same_topic = [column.topic == event.topic] + ([] if event.topic else [column.time == event.time])
    found = read_memories(
        connection, Operator(), column.subject.in_(accounts), column.layer == Layer.EVENT.value, *same_topic
    )
    # Linked accounts are one person, and their private chats one place.
    in_own_chat = place.scope is Scope.PRIVATE and place.key in accounts
    places = {place} | ({replace(place, key=each) for each in accounts} if in_own_chat else set())
    return [old for old in found if old.place in places and old.closed_at is None]


def _may_replace(new: Memory, old: Memory, *, correction: bool) -> bool:
    return (correction or not old.pinned) and (new.is_firsthand or not old.is_firsthand)


def _merged(old: Memory, new: Memory) -> Memory:
    fuller = max(new, old, key=lambda each: len(each.text))
    return replace(
        old,
        text=fuller.text,
        detail=new.detail or old.detail,
        affect=max(new.affect, old.affect, key=abs),
        pinned=old.pinned or new.pinned,
        time=max(old.time, new.time),
        attributes={**old.attributes, **new.attributes},
    )
