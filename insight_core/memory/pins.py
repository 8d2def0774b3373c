"""Pinning what a member asks the bot to remember."""

import re
from dataclasses import replace
from enum import Enum, auto

from sqlalchemy import Connection

from insight_core.base.settings import Settings
from insight_core.db.memories import read_memories
from insight_core.db.remarks import mentioned_in
from insight_core.db.schema.memory import memories
from insight_core.db.scope import Viewer, filing_place
from insight_core.memory.events import remember
from insight_core.memory.screening import AUTHOR_ONLY, hazard_of, is_for_everyone
from insight_core.models.memories import Layer, Memory, Scope, SourceMessage

# Not "记住了" or "记住没", which only talk about remembering.
_REMEMBER = re.compile(
    r"(?:请|請|帮我|幫我)?(?:记住|記住)(?![了没沒吗嗎啦])[\s:：,，]*(.+)"
    r"|remember(?: that (?!time |day |night )|[:,] ?| (?=i |i'|my ))(.+)",
    re.IGNORECASE | re.DOTALL,
)
_QUESTION = re.compile(r"(?:[?？吗嗎]|了[没沒么麼]有?)[\s吧!！。.~～]*$")
_ENDING_LENGTH = 24


class Pinning(Enum):
    PINNED = auto()
    PINNED_FOR_AUTHOR = auto()
    REFUSED = auto()
    TOO_LONG = auto()
    OVER_QUOTA = auto()


def thing_to_remember(text: str) -> str | None:
    match = _REMEMBER.fullmatch(text)
    if match is None or _QUESTION.search(text[-_ENDING_LENGTH:]):
        return None
    thing = (match[1] or match[2]).strip(" :：,，")
    return thing if sum(map(str.isalnum, thing)) > 1 else None  # "记住！" and "记住我" name nothing


def pin(
    connection: Connection,
    viewer: Viewer,
    text: str,
    now: float,
    settings: Settings,
    sources: list[SourceMessage],
) -> Pinning:
    """Keep the speaker's words for good, as a memory of the speaker and of nobody else."""
    if len(text) > settings.memory.max_pin_length:
        return Pinning.TOO_LONG
    speaker, column = viewer.user_id, memories.c
    place = filing_place(viewer.place, speaker, settings.owner)
    event = Memory(
        place=place, subject=speaker, author=speaker, text=text, detail=text, pinned=True, time=now
    )
    if hazard_of(connection, event, settings) or _mentions_another(connection, event, sources):
        return Pinning.REFUSED
    outcome = Pinning.PINNED
    if not is_for_everyone(event):
        event, outcome = replace(event, attributes={AUTHOR_ONLY: True}), Pinning.PINNED_FOR_AUTHOR
    theirs = (
        column.author == speaker,
        column.layer == Layer.EVENT.value,
        column.pinned,
        column.closed_at.is_(None),
    )
    pinned = [
        each
        for each in read_memories(connection, replace(viewer, place=place), *theirs)
        if each.place == place
    ]
    if any(each.text == text for each in pinned):
        return outcome
    if len(pinned) >= settings.memory.pins_per_person:
        return Pinning.OVER_QUOTA
    remember(connection, event, settings.memory, sources)
    return outcome


def _mentions_another(connection: Connection, event: Memory, sources: list[SourceMessage]) -> bool:
    """An @ leaves no trace in the text, so "记住 @小明 欠我钱" would read as the speaker's own."""
    return event.place.scope is Scope.GROUP and any(
        mentioned_in(connection, source.chat_id, source.seq) - {event.place.bot_id, event.subject}
        for source in sources
    )
