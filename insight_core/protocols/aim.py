"""Whether another bot's prompt is meant for our account."""

import re
from collections.abc import Iterable

from insight_core.messages.model import Message
from insight_core.messages.text import fold
from insight_core.settings.protocols import ProtocolSettings


def aimed_at_us(
    message: Message,
    quoted: Message | None,
    bot_id: str,
    names: Iterable[str],
    last_own: Message | None,
    settings: ProtocolSettings,
) -> bool:
    """`last_own` is the latest message of any local bot in the chat: they may all go by the same name."""
    text = fold(message.text)
    if bot_id in message.mentions or (quoted and quoted.user_id == bot_id) or _names(text, bot_id):
        return True
    return (
        last_own is not None
        and last_own.user_id == bot_id
        and message.time - last_own.time <= settings.alias_seconds
        and any(_names(text, name) for name in names)
    )


def _names(folded: str, name: str) -> bool:
    """Whether the name stands in the text, and not as part of a longer number or Latin word."""
    return bool(name and re.search(rf"(?<![a-z0-9]){re.escape(fold(name))}(?![a-z0-9])", folded))
