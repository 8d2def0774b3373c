"""Memories that an operator or a host bot hands over ready-made."""

from collections.abc import Sequence
from datetime import datetime
from itertools import batched
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from insight_core.base.errors import InputError
from insight_core.base.messages.ids import FolderId, OpaqueId
from insight_core.base.messages.segments import tidy
from insight_core.base.messages.times import latest_believable, unix_seconds
from insight_core.base.safety import Hazard
from insight_core.base.settings import Settings
from insight_core.db import Store
from insight_core.db.opt_outs import has_opted_out
from insight_core.db.scope import filing_place
from insight_core.memory.events import remember
from insight_core.memory.screening import MemoryScreen, declined
from insight_core.models.memories import Memory, Place, Scope

_NOTES_PER_TRANSACTION = 40


def _not_blank(text: str) -> str:
    if not (tidied := tidy(text)):
        raise ValueError("must not be blank")
    return tidied


Words = Annotated[str, Field(max_length=4000), AfterValidator(_not_blank)]


class Note(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, hide_input_in_errors=True)

    bot_id: FolderId = Field(description="The bot that remembers")
    user_id: OpaqueId | None = Field(None, description="Who it is about; needed unless the scope is general")
    scope: Scope = Field(description="Where it may be recalled")
    group_id: FolderId | Annotated[str, Field(max_length=0)] | None = Field(
        None, description="Needed if the scope is group"
    )
    text: Words = Field(description="What to remember")
    topic: Annotated[str, Field(max_length=100), AfterValidator(tidy)] | None = Field(
        None, description="A narrow topic. A later statement on it merges with this one or supersedes it"
    )
    affect: int = Field(0, ge=-2, le=2, description="From -2 to 2; either way it fades more slowly")
    pinned: bool = Field(False, description="Never fades")
    correction: bool = Field(False, description="Supersedes all else on its topic, even if pinned or old")
    time: float | datetime | None = Field(
        None, union_mode="left_to_right", description="When; now by default"
    )

    @model_validator(mode="after")
    def _names_its_place(self) -> Self:
        if self.scope is Scope.GROUP and not self.group_id:
            raise ValueError("group_id is needed when scope is group")
        if self.scope is not Scope.GENERAL and not self.user_id:
            raise ValueError("user_id is needed unless scope is general")
        return self


def add_notes(store: Store, notes: Sequence[Note], settings: Settings, now: float) -> list[Memory | Hazard]:
    """In order, each stored memory or why the filter declined it. It is an error if it declines them all.

    If any note is invalid, none is stored.
    """
    events = [_event(note, settings, now) for note in notes]
    with store.read() as connection:
        if any(has_opted_out(connection, subject) for subject in {event.subject for event in events}):
            raise InputError("user_id: this member asked to be forgotten, and has not opted back in")
        hazards = list(MemoryScreen().hazards(connection, events, settings))
    if all(hazards) and (first := next(iter(hazards), None)):
        raise declined(first)
    stored: list[Memory | Hazard] = []
    for part in batched(zip(events, notes, hazards, strict=True), _NOTES_PER_TRANSACTION):
        with store.write() as connection:
            stored += [
                hazard or remember(connection, event, settings.memory, correction=note.correction)
                for event, note, hazard in part
            ]
    return stored


def add_note(store: Store, note: Note, settings: Settings, now: float) -> Memory:
    (stored,) = (each for each in add_notes(store, [note], settings, now) if isinstance(each, Memory))
    return stored


def _event(note: Note, settings: Settings, now: float) -> Memory:
    person = note.user_id or ""
    key = {Scope.GROUP: note.group_id, Scope.PRIVATE: person}.get(note.scope) or ""
    try:
        moment = now if note.time is None else unix_seconds(note.time, settings.timezone)
    except ValueError as error:
        raise InputError(str(error)) from None
    if moment > latest_believable(now):  # it would never fade, and would outrank every later correction
        moment = now
    return Memory(
        place=filing_place(Place(note.bot_id, note.scope, key), person, settings.owner),
        subject=person,
        author=person,
        topic=note.topic or "",
        text=note.text,
        detail=note.text,
        affect=note.affect,
        pinned=note.pinned,
        time=moment,
    )
