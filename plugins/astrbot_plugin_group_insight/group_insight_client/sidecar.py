"""What a host bot does with the sidecar. A sidecar that is slow or down never raises into the host."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from .connection import Connection, Refused, Route, Unavailable, encode
from .guidance import Guidance
from .onebot import Chat, Fields, is_recorded, mentions_bot, plain_text
from .outbox import Outbox
from .settings import Settings
from .trouble import Clock, Complaint, Log, Outage

_MAX_TEXT = 20_000  # the sidecar refuses more


@dataclass(frozen=True, slots=True)
class Turn:
    id: str
    chat: Chat = field(repr=False)
    guidance: Guidance = field(repr=False)
    direct_reply: str | None = field(repr=False)
    is_automatic: bool = False  # the sender is an auto-responder, and an answer would only draw another

    def is_answered_by(self, action: str, params: Fields) -> bool:
        """Whether this OneBot call sends a message to the turn's own chat."""
        return Chat.sent_to(action, params) == self.chat


class Sidecar:
    def __init__(self, settings: Settings, log: Log, clock: Clock = time.monotonic) -> None:
        self._timeout = settings.timeout
        self._connection = Connection(settings)
        self._outbox = Outbox(self._connection, log, clock)
        self._outage = Outage("asking for context", log, clock)
        self._refusal = Complaint(log, clock)

    def forward(self, event: Fields) -> None:
        """Queue a OneBot v11 event, if it is of a kind that the sidecar records."""
        if is_recorded(event):
            self._outbox.put(Route.EVENTS, event)

    async def open_turn(self, event: Fields, text: str, *, to_bot: bool = False) -> Turn | None:
        """The context for answering a message. With None, the host answers as it would without us.

        `to_bot` is whether the host takes it as said to the bot. A member's command counts only then.
        """
        chat = Chat.of(event.get("message_type"), event)
        if chat is None or not self._outage.admits():
            return None
        question = {
            "bot_id": str(event["self_id"]),
            "scope": chat.scope,
            "group_id": chat.id if chat.scope == "group" else None,
            "user_id": str(event["user_id"]),
            "text": text[:_MAX_TEXT],
            "addressed": to_bot or mentions_bot(event),
        }
        try:
            turn = _turn(chat, await self._connection.post(Route.CONTEXT, encode(question), self._timeout))
        except Unavailable as error:
            self._outage.failed(str(error))
            return None
        except Refused as error:
            self._refusal.make(f"{error}; that turn has no context.")
            turn = None
        self._outage.ended()
        return turn

    def delivered(self, turn: Turn, segments: Sequence[Fields], result: object) -> None:
        """Queue the report of one bubble. `result` is what the OneBot call returned."""
        message_id = result.get("message_id") if isinstance(result, dict) else None
        report = {"turn_id": turn.id, "message_id": message_id, "text": plain_text(segments)[:_MAX_TEXT]}
        self._outbox.put(Route.DELIVERIES, report)

    async def aclose(self) -> None:
        await self._outbox.aclose()
        await self._connection.aclose()


def _turn(chat: Chat, answer: Fields) -> Turn:
    match answer:
        case {"turn_id": str(turn_id), "prompt": str(prompt), "direct_reply": (str() | None) as direct_reply}:
            guidance = Guidance.of(prompt, answer)
            return Turn(turn_id, chat, guidance, direct_reply, answer.get("automatic") is True)
    raise Unavailable("the answer is not a context; check the url")
