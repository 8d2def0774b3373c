"""What live events tell of a chat beyond what is stored: its name, who runs it, and where an @ stood."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from cachetools import FIFOCache

from chat_runtime.ingest.incoming import IncomingMessage
from insight_core.base.messages.events import Role
from insight_core.base.messages.model import Message
from insight_core.base.messages.parts import Mention, Part
from insight_core.base.messages.segments import flatten

MENTIONS_SHOWN = 6
_MESSAGES_KEPT = 20_000


class PlacedMention(NamedTuple):
    user_id: str
    after: int = 0  # so many characters of the text, not counting whitespace
    name: str = ""  # if the platform gave one


@dataclass
class GroupFacts:
    name: str = ""
    roles: dict[str, Role] = field(default_factory=dict)  # of those who are more than members


class Roster:
    def __init__(self) -> None:
        self._groups = defaultdict[str, GroupFacts](GroupFacts)
        self._mentions = FIFOCache[tuple[str, str, int], list[PlacedMention]](_MESSAGES_KEPT)

    def observe(self, incoming: IncomingMessage) -> None:
        chat_id, message = incoming.chat.group_id, incoming.message
        group = self._groups[chat_id]
        group.name = incoming.group_name or group.name
        if incoming.role is Role.OWNER:  # there is only one
            group.roles = {user: role for user, role in group.roles.items() if role is not Role.OWNER}
        if incoming.role is Role.MEMBER:
            group.roles.pop(message.user_id, None)
        elif incoming.role:
            group.roles[message.user_id] = incoming.role
        if message.mentions:
            self._mentions[chat_id, message.message_id, message.time] = _placed(incoming.parts)

    def group(self, chat_id: str) -> GroupFacts:
        return self._groups.get(chat_id) or GroupFacts()

    def mentions(self, chat_id: str, message: Message) -> list[PlacedMention]:
        """In a message that was not seen live, they stand at the start, as most do."""
        seen = self._mentions.get((chat_id, message.message_id, message.time))
        return seen or [PlacedMention(user_id) for user_id in message.mentions[:MENTIONS_SHOWN]]

    def clear(self) -> None:
        self._groups.clear()
        self._mentions.clear()


def _placed(parts: Sequence[Part]) -> list[PlacedMention]:
    mentions = ((index, part) for index, part in enumerate(parts) if isinstance(part, Mention))
    return [
        PlacedMention(part.user_id.strip(), len("".join(flatten(parts[:index]).text.split())), part.name)
        for index, part in islice(mentions, MENTIONS_SHOWN)
    ]
