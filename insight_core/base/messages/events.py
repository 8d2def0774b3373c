"""OneBot v11 events, as NapCat, LLOneBot, Lagrange and go-cqhttp send them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from zoneinfo import ZoneInfo

from insight_core.base.errors import InputError
from insight_core.base.messages import event_fields as read
from insight_core.base.messages.event_fields import Fields
from insight_core.base.messages.model import RawMessage
from insight_core.base.messages.parts import Part
from insight_core.base.messages.private import private_chat_id

UNTIL_LIFTED = 2**62
_EVERYONE = "0"
_GROUP_NUMBER = re.compile(r"[1-9][0-9]{0,18}")


@dataclass(frozen=True, slots=True)
class TemporarySession:
    """A private chat with someone who is not the bot's friend."""

    group_id: str | None  # through which they opened it


class Role(StrEnum):
    OWNER = "owner"
    ADMIN = "admin"
    MEMBER = "member"


_ROLES = {role.value: role for role in Role}
IN_CHARGE = (Role.OWNER, Role.ADMIN)


@dataclass(slots=True)
class MessageEvent:
    raw_message: RawMessage
    parts: Sequence[Part]  # not stored: `raw_message` holds their plain text
    role: Role | None = None  # the sender's in the group
    session: TemporarySession | None = None
    group_name: str = ""  # not every platform gives it

    @property
    def is_admin(self) -> bool:
        return self.role in IN_CHARGE

    @property
    def bot_id(self) -> str:
        return self.raw_message.bot_id


@dataclass(frozen=True, slots=True)
class RecallEvent:
    bot_id: str
    chat_id: str
    message_id: str
    time: int


@dataclass(frozen=True, slots=True)
class MuteEvent:
    """The bot, or its whole group, may not speak. An `until` of 0 lifts that."""

    bot_id: str
    chat_id: str
    until: int
    whole_group: bool


@dataclass(frozen=True, slots=True)
class LoginEvent:
    """QQ has logged the account out, or it is back."""

    bot_id: str
    online: bool
    time: int  # 0 if it does not say


@dataclass(frozen=True, slots=True)
class Heartbeat:
    bot_id: str
    online: bool
    interval: float  # seconds to the next one; 0 if it does not say
    time: int | None = None


ChatEvent = MessageEvent | RecallEvent
Event = ChatEvent | MuteEvent | LoginEvent | Heartbeat


def parse_event(raw: object, zone: ZoneInfo) -> Event | None:
    """Read decoded JSON. None is a valid event that we have no use for; a bad one raises InputError."""
    if not isinstance(raw, dict):
        raise InputError("an event must be a JSON object")
    post_type = _kind(raw, "post_type")
    bot_id = read.folder_id(raw, "self_id")
    if post_type in ("message", "message_sent"):
        return _message(raw, bot_id, zone)
    if post_type == "notice":
        return _notice(raw, bot_id, zone)
    if post_type == "meta_event" and raw.get("meta_event_type") == "heartbeat":
        interval = max(read.number(raw, "interval"), 0) / 1000 if raw.get("interval") else 0
        online = read.optional_object(raw, "status").get("online") is not False
        return Heartbeat(bot_id, online, interval, read.moment(raw, zone) if raw.get("time") else None)
    return None


def _message(raw: Fields, bot_id: str, zone: ZoneInfo) -> MessageEvent | None:
    message_type = _kind(raw, "message_type")
    if message_type == "guild":  # go-cqhttp's channels
        return None
    user_id = read.opaque_id(raw, "user_id")
    if message_type == "group":
        chat_id = read.folder_id(raw, "group_id")
    elif message_type == "private":
        chat_id = private_chat_id(bot_id, read.opaque_id(raw, "target_id") if user_id == bot_id else user_id)
    else:
        raise InputError("message_type must be group or private")
    content = read.content(raw)
    sender = read.optional_object(raw, "sender")
    from_member = raw.get("sub_type") not in ("anonymous", "notice") and not raw.get("anonymous")
    raw_message = RawMessage(
        bot_id,
        chat_id,
        read.opaque_id(raw, "message_id"),
        read.moment(raw, zone),
        bot_id if raw["post_type"] == "message_sent" else user_id,
        read.display_name(sender),
        content.text,
        content.mentions,
        content.quote_id,
        content.is_speech and from_member,
    )
    session = _session(raw, sender) if message_type == "private" else None
    role = _ROLES.get(str(sender.get("role"))) if from_member and message_type == "group" else None
    return MessageEvent(raw_message, content.parts, role, session, read.name_in(raw.get("group_name")))


def _session(raw: Fields, sender: Fields) -> TemporarySession | None:
    if raw.get("sub_type") not in ("group", "other"):
        return None
    # The specification has no field for the group, so implementations put it in either place, or nowhere.
    named = (str(each.get("group_id")) for each in (raw, sender))
    return TemporarySession(next(filter(_GROUP_NUMBER.fullmatch, named), None))


def _notice(raw: Fields, bot_id: str, zone: ZoneInfo) -> RecallEvent | MuteEvent | LoginEvent | None:
    match _kind(raw, "notice_type"):
        case "group_recall":
            chat_id = read.folder_id(raw, "group_id")
        case "friend_recall":
            chat_id = private_chat_id(bot_id, read.opaque_id(raw, "user_id"))
        case "group_ban":
            return _mute(raw, bot_id, zone)
        case "bot_offline" | "bot_online" as kind:
            return LoginEvent(bot_id, kind == "bot_online", read.moment(raw, zone) if raw.get("time") else 0)
        case _:
            return None
    return RecallEvent(bot_id, chat_id, read.opaque_id(raw, "message_id"), read.moment(raw, zone))


def _mute(raw: Fields, bot_id: str, zone: ZoneInfo) -> MuteEvent | None:
    muted = read.opaque_id(raw, "user_id")
    if muted not in (bot_id, _EVERYONE):
        return None
    if raw.get("sub_type") == "lift_ban":
        until = 0
    elif muted == _EVERYONE:
        until = UNTIL_LIFTED
    else:
        duration = int(read.number(raw, "duration"))
        until = min(read.moment(raw, zone) + duration, UNTIL_LIFTED) if duration > 0 else 0
    return MuteEvent(bot_id, read.folder_id(raw, "group_id"), until, whole_group=muted == _EVERYONE)


def _kind(raw: Fields, name: str) -> str:
    kind = raw.get(name)
    if not isinstance(kind, str):
        raise InputError(f"{name} is missing" if kind is None else f"{name} must be a string")
    return kind
