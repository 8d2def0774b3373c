"""A message that has just been stored, with what the live bot needs to react to it."""

from collections.abc import Sequence
from dataclasses import dataclass

from insight_core.base.messages.events import IN_CHARGE, Role
from insight_core.base.messages.model import Message
from insight_core.base.messages.parts import Part
from insight_core.db.chats import Chat


@dataclass(frozen=True, slots=True)
class IncomingMessage:
    chat: Chat
    bot_id: str  # the account that saw it
    message: Message
    quoted: Message | None = None
    parts: Sequence[Part] = ()
    role: Role | None = None
    answerable: bool = True  # False if a sidecar's host passed it on: the host does the answering
    group_name: str = ""

    @property
    def is_admin(self) -> bool:
        return self.role in IN_CHARGE
