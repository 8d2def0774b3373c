"""Diaries from a day's events, and chapters from a week's diaries. Each sums up one place and stays in it."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from zoneinfo import ZoneInfo

from sqlalchemy import ColumnElement, Connection, and_, or_

from insight_core.base.clock import DAY
from insight_core.base.errors import Filtered, ForgottenError, LlmError, UnusableAnswer
from insight_core.base.messages.segments import tidy
from insight_core.base.templates import template
from insight_core.db import Store
from insight_core.db.chats import find_chat
from insight_core.db.extraction import rests_on_blank_message
from insight_core.db.memories import add_memory, delete_memories, read_memories, sources_of
from insight_core.db.remarks import latest_names
from insight_core.db.schema.memory import memories
from insight_core.db.scope import Operator, chat_id_of, filed_at
from insight_core.llm import BackgroundCalls, Gate, Prompt, Purpose, json_object
from insight_core.memory.forgetting import resting_on
from insight_core.memory.layers.rendering import fit_names
from insight_core.memory.screening import MemoryScreen
from insight_core.models.memories import Layer, Memory, Place, Scope, SourceMessage
from insight_core.pipeline.memory.extraction import Tally
from insight_core.workspace import Workspace

_NOTES = 40
_LENGTH = 400


@dataclass(frozen=True)
class _Kind:
    made_from: Layer
    period: str  # a strftime format that names it
    catch_up_days: int

    def period_of(self, moment: float, zone: ZoneInfo) -> str:
        return datetime.fromtimestamp(moment, zone).strftime(self.period)


_KINDS = {Layer.DIARY: _Kind(Layer.EVENT, "%Y-%m-%d", 14), Layer.CHAPTER: _Kind(Layer.DIARY, "%G-W%V", 42)}


def unwritten(workspace: Workspace, bot_id: str, layer: Layer) -> dict[tuple[Place, str], list[Memory]]:
    """The notes of each place and finished period whose summary lacks any of them, oldest first."""
    kind, now, column = _KINDS[layer], workspace.clock(), memories.c
    period_of = partial(kind.period_of, zone=workspace.settings.timezone)
    since = now - kind.catch_up_days * DAY
    lately = column.time >= since, column.scope != Scope.GENERAL.value
    with workspace.store.read() as connection:
        notes = read_memories(
            connection,
            Operator(bot_id),
            column.layer == kind.made_from.value,
            column.closed_at.is_(None),
            *lately,
        )
        summaries = read_memories(connection, Operator(bot_id), column.layer == layer.value, *lately)
    # Ids only rise, so a summary has seen just the notes with a lower id.
    written = {(each.place, each.topic): each.id for each in sorted(summaries, key=lambda each: each.id)}
    found = defaultdict(list)
    for note in reversed(notes):
        if period_of(since) < period_of(note.time) < period_of(now):
            found[note.place, period_of(note.time)].append(note)
    return {key: held for key, held in found.items() if max(note.id for note in held) > written.get(key, 0)}


def summaries_of(connection: Connection, note: Memory, zone: ZoneInfo) -> list[int]:
    """The ids of those that may hold its words. A merge changes a note's day, but keeps its sources."""
    column, messages = memories.c, [each for each in sources_of(connection, [note.id]) if each.seq]
    layers = {Layer.EVENT: [Layer.DIARY, Layer.CHAPTER], Layer.DIARY: [Layer.CHAPTER]}.get(note.layer, [])
    covers = or_(
        column.topic.in_([_KINDS[layer].period_of(note.time, zone) for layer in layers]),
        *(resting_on(each.chat_id, [each.seq]) for each in messages),
    )
    later = column.layer.in_([layer.value for layer in layers]), column.id > note.id
    return [each.id for each in read_memories(connection, Operator(), filed_at(note.place), *later, covers)]


async def write_summaries(workspace: Workspace, gate: Gate, bot_id: str, layer: Layer) -> Tally:
    tally, calls = Tally(), BackgroundCalls(gate, Purpose.MEMORY)
    with workspace.home.lock(f"{layer}-{bot_id}"):
        async with gate:
            for (place, period), every_note in unwritten(workspace, bot_id, layer).items():
                notes = sorted(every_note, key=lambda note: -abs(note.affect))[:_NOTES]
                try:
                    text = await _summary(workspace, calls, layer, place, notes)
                except LlmError as error:
                    tally.holdup = str(error)
                    continue
                summary = Memory(place=place, layer=layer, topic=period, text=text, time=every_note[-1].time)
                tally.counts["written"] += _save(workspace.store, summary, notes)
    return tally


async def _summary(
    workspace: Workspace, calls: BackgroundCalls, layer: Layer, place: Place, notes: list[Memory]
) -> str:
    """A lone note needs no model, and the first note stands in for what the provider's filter refuses."""
    chat_id = chat_id_of(place)
    with workspace.store.read() as connection:
        chat = find_chat(connection, chat_id)
        notes = MemoryScreen().passing(connection, notes, workspace.settings)
        names = latest_names(connection, chat, {note.subject for note in notes} - {""}) if chat else {}
    safety = workspace.safety(chat_id)
    names = _disambiguated(fit_names(names, safety))
    lines = [{"who": names.get(note.subject, ""), "text": note.text[:_LENGTH]} for note in notes if note.text]
    first = "：".join(filter(None, lines[0].values())) if lines else ""
    if len(lines) < 2:
        return first
    instructions = template("insight_core.memory", "summary.j2").render(layer=layer)
    try:
        return await calls.ask(
            Prompt(instructions, json.dumps({"notes": lines}, ensure_ascii=False), 400, json=True),
            read_summary_text,
            chat_id,
        )
    except Filtered:
        return first


def _disambiguated(names: dict[str, str]) -> dict[str, str]:
    """The second person with a nickname gets a number after it."""
    seen, labels = Counter[str](), {}
    for user_id, name in sorted(names.items()):
        seen[name] += 1
        labels[user_id] = name if seen[name] == 1 else f"{name}（{seen[name]}）"
    return labels


def read_summary_text(answer: str) -> str:
    text = json_object(answer).get("text")
    if not (isinstance(text, str) and tidy(text)):
        raise UnusableAnswer("the answer has no text")
    return tidy(text)[:_LENGTH]


def _save(store: Store, summary: Memory, notes: list[Memory]) -> bool:
    """Not if any note was erased or recalled while the model wrote; the next run starts from the rest."""
    ids = [note.id for note in notes]
    # A note that came through the API has no message, yet its people must be able to erase the summary.
    people = {
        SourceMessage(0, 0, person) for note in notes for person in (note.subject, note.author) if person
    }
    try:
        with store.write() as connection:
            intact = len(read_memories(connection, Operator(), memories.c.id.in_(ids))) == len(ids)
            if not intact or rests_on_blank_message(connection, ids):
                return False
            delete_memories(connection, _earlier_version(summary))
            add_memory(connection, summary, sources_of(connection, ids) | people)
    except ForgottenError:
        return False
    return True


def _earlier_version(summary: Memory) -> ColumnElement[bool]:
    column = memories.c
    return and_(filed_at(summary.place), column.layer == summary.layer.value, column.topic == summary.topic)
