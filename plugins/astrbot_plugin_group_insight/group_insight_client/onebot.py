"""The little that the plugins read of OneBot v11."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

Fields = Mapping[str, Any]

_RECORDED_NOTICES = ("group_recall", "friend_recall", "group_ban")
_SCOPE_OF_ACTION = {"send_group_msg": "group", "send_private_msg": "private"}


@dataclass(frozen=True, slots=True)
class Chat:
    scope: str
    id: str  # the group's, or the other person's

    @classmethod
    def of(cls, scope: object, fields: Fields) -> Self | None:
        """Only `scope` decides: a private chat that was opened from a group carries that group's id too."""
        if scope not in ("group", "private"):
            return None
        return cls(str(scope), str(fields.get("group_id" if scope == "group" else "user_id")))

    @classmethod
    def sent_to(cls, action: str, params: Fields) -> Self | None:
        """None if the action sends no message."""
        if action != "send_msg":
            return cls.of(_SCOPE_OF_ACTION.get(action), params)
        implied = "group" if params.get("group_id") else "private"
        return cls.of(params.get("message_type", implied), params)


def is_recorded(event: Fields) -> bool:
    is_message = event.get("post_type") in ("message", "message_sent")
    return is_message or event.get("notice_type") in _RECORDED_NOTICES


def mentions_bot(event: Fields) -> bool:
    return str(event["self_id"]) in _values(event["message"], "at", "qq")


def plain_text(segments: Sequence[Fields]) -> str:
    return "".join(_values(segments, "text", "text")).strip()


def _values(segments: Sequence[Fields], kind: str, key: str) -> list[str]:
    return [str(segment["data"].get(key, "")) for segment in segments if segment["type"] == kind]
