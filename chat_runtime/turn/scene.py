"""Where and when a turn takes place, and who is there."""

import asyncio
import unicodedata
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from chat_runtime.turn.roster import PlacedMention, Roster
from insight_core.base.messages.events import Role
from insight_core.base.messages.model import Message
from insight_core.base.messages.private import private_peer
from insight_core.db.chats import find_chat
from insight_core.db.remarks import latest_names
from insight_core.workspace import Workspace

_NAMES_WITHIN = 50_000  # messages
_NAME_LENGTH = 24
# Letters and symbols by their category, which draw nothing: Hangul fillers, the blank Braille cell and so on.
_BLANKS = frozenset("\u115f\u1160\u3164\uffa0\u2800\ufffc\U0001d159")
_UNDRAWN = ("Cc", "Cf", "Cs", "Mn")


@dataclass(frozen=True, slots=True)
class Scene:
    bot_id: str
    chat_id: str
    now: datetime
    group_name: str = ""
    names: Mapping[str, str] = field(default_factory=dict)  # of everyone whom the prompt may name
    roles: Mapping[str, Role] = field(default_factory=dict)
    operator: str | None = None  # the bot's owner, if they are known here
    mentions: Mapping[int, Sequence[PlacedMention]] = field(default_factory=dict)  # by seq

    @property
    def is_private(self) -> bool:
        return private_peer(self.chat_id) is not None

    @property
    def wording(self) -> list[str]:
        """What members chose the words of."""
        return [*filter(None, (*self.names.values(), self.group_name))]

    def without(self, words: Container[str]) -> Scene:
        names = {user: "" if name in words else name for user, name in self.names.items()}
        return replace(self, names=names, group_name="" if self.group_name in words else self.group_name)


async def read_scene(
    workspace: Workspace,
    roster: Roster,
    bot_id: str,
    chat_id: str,
    messages: Sequence[Message],
    about: Sequence[str] = (),
) -> Scene:
    """`about` are people to name besides those in `messages`."""
    group, operator = roster.group(chat_id), workspace.settings.owner
    roles = {user: role for user, role in group.roles.items() if user != bot_id}
    mentions = {message.seq: roster.mentions(chat_id, message) for message in messages}
    mentioned = {each.user_id: each.name for placed in mentions.values() for each in placed}
    names = {message.user_id: message.sender_name for message in sorted(messages, key=lambda each: each.seq)}
    silent = {*about, *mentioned, *roles, *filter(None, [operator])} - {*names, bot_id, "all"}
    found = await asyncio.to_thread(_stored_names, workspace, chat_id, silent) if silent else {}
    names = {user: mentioned.get(user) or found.get(user, "") for user in sorted(silent)} | names
    if operator in silent and operator not in {*found, *about, *mentioned, *roles}:
        del names[operator]  # a stranger to this chat
    names = {user: _as_seen(name) for user, name in names.items() if user != bot_id}
    now = datetime.fromtimestamp(workspace.clock(), workspace.settings.timezone)
    return Scene(
        bot_id,
        chat_id,
        now,
        _as_seen(group.name),
        names,
        roles,
        operator if operator in names else None,
        mentions,
    )


def _as_seen(name: str) -> str:
    composed = unicodedata.normalize("NFC", name)
    drawn = (each for each in composed if each not in _BLANKS and unicodedata.category(each) not in _UNDRAWN)
    return " ".join("".join(drawn).split())[:_NAME_LENGTH]


def _stored_names(workspace: Workspace, chat_id: str, user_ids: set[str]) -> dict[str, str]:
    with workspace.store.read() as connection:
        chat = find_chat(connection, chat_id)
        return latest_names(connection, chat, user_ids, _NAMES_WITHIN) if chat else {}
