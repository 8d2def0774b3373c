"""Applying a live recall, and what has to be kept in mind for a few minutes around one."""

import threading
from collections.abc import Callable
from typing import NamedTuple

from cachetools import TTLCache

from insight_core.admin.retractions import finish_retractions, retract, retract_pin
from insight_core.base.messages.addressing import addressed_text
from insight_core.base.messages.events import RecallEvent
from insight_core.base.messages.model import Message, RawMessage
from insight_core.base.messages.private import private_peer
from insight_core.base.messages.repeats import marks_of, runs_in
from insight_core.base.messages.speakers import Speakers
from insight_core.db.chats import find_chat
from insight_core.db.exposures import exposure_of_message, mark_negative
from insight_core.db.history import find_seq, read_by_seq
from insight_core.db.repeats import loose_pins
from insight_core.db.retractions import OWN_CLOCK_SKEW
from insight_core.memory.pins import thing_to_remember
from insight_core.models.exposures import Cause
from insight_core.models.memories import Memory, Place, Scope
from insight_core.workspace import Workspace

_KEPT = 20_000
_RECALLABLE_SECONDS = 120 + OWN_CLOCK_SKEW  # QQ gives a member two minutes
_REQUEST_SECONDS = 86_400  # an admin has longer
_LATE_REPLY_SECONDS = 120


class _Unstored(NamedTuple):
    user_id: str
    time: int
    thing: int | None  # the hash of what it asked the bot to remember


class Retractions:
    """It holds hashes, never words. Its methods run in threads."""

    def __init__(self, workspace: Workspace, on_withdrawn: Callable[[str], None]) -> None:
        self._workspace = workspace
        self._on_withdrawn = on_withdrawn
        self._lock = threading.Lock()
        self._marks = TTLCache[str, set[int]](_KEPT, _LATE_REPLY_SECONDS, lambda: workspace.clock())
        self._unstored = TTLCache[tuple[str, str, str], _Unstored](
            _KEPT, _REQUEST_SECONDS, lambda: workspace.clock()
        )

    def apply(self, event: RecallEvent) -> None:
        workspace = self._workspace
        if message := self._stored(event):
            self._take_note(event, message)
        elif pin := self._pin_asked_for(event):
            retract_pin(workspace, event, pin)
        # Also when it is unknown, as it may yet come.
        retract(workspace, event.chat_id, [event])
        with self._lock:  # a second notice must not be taken for the recall of another request
            self._unstored[event.bot_id, event.chat_id, event.message_id] = _Unstored("", event.time, None)
        finish_retractions(workspace, event.chat_id)
        self._on_withdrawn(event.chat_id)

    def screen(self, raw: RawMessage) -> None:
        """Blanks a reply of ours that repeats a recalled message. It was on its way when the recall came."""
        if raw.group_id not in self._marks:
            return
        with self._lock:
            marks = self._marks.get(raw.group_id, set())
            if raw.user_id != raw.bot_id:
                marks -= runs_in(raw.text)  # said again, so free to be repeated
            elif not marks.isdisjoint(runs_in(raw.text)):
                raw.text, raw.mentions, raw.is_speech = "", (), False

    def pass_over(self, raw: RawMessage) -> None:
        """Where nothing is recorded, a sidecar's host may still ask for a pin, and then pass on a recall."""
        names = self._workspace.settings.for_group(raw.group_id).persona.names
        thing = thing_to_remember(addressed_text(raw.text, names))
        if thing or private_peer(raw.group_id):
            with self._lock:
                unstored = _Unstored(raw.user_id, raw.time, hash(thing) if thing else None)
                self._unstored[raw.bot_id, raw.group_id, raw.message_id] = unstored

    def _stored(self, event: RecallEvent) -> Message | None:
        with self._workspace.store.read() as connection:
            if (chat := find_chat(connection, event.chat_id)) is None:
                return None
            seq = find_seq(connection, chat, event.bot_id, event.message_id, event.time + OWN_CLOCK_SKEW)
            return read_by_seq(connection, chat, Speakers(), [seq])[0] if seq else None

    def _take_note(self, event: RecallEvent, message: Message) -> None:
        with self._workspace.store.read() as connection:
            chat = find_chat(connection, event.chat_id)
            exposure = chat and exposure_of_message(connection, chat.id, message.user_id, event.message_id)
        if exposure:
            with self._workspace.store.write() as connection:
                mark_negative(connection, exposure.turn_id, Cause.RECALL)
        elif message.user_id != event.bot_id:
            with self._lock:
                self._marks[event.chat_id] = self._marks.get(event.chat_id, set()) | marks_of(message.text)

    def _pin_asked_for(self, event: RecallEvent) -> Memory | None:
        """Of a private message that was never passed on, only the time is known: it is the latest pin's."""
        with self._lock:
            request = self._unstored.get((event.bot_id, event.chat_id, event.message_id))
        peer, until = private_peer(event.chat_id), event.time + OWN_CLOCK_SKEW
        with self._workspace.store.read() as connection:
            if request:
                pins = loose_pins(connection, request.user_id, request.time - OWN_CLOCK_SKEW, until)
                return next((each for each in pins if hash(each.text) == request.thing), None)
            if peer:
                pins = loose_pins(connection, peer, event.time - _RECALLABLE_SECONDS, until)
                return next(
                    (each for each in pins if each.place == Place(event.bot_id, Scope.PRIVATE, peer)), None
                )
        return None
