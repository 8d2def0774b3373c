"""Whether another bot's prompt is meant for our account."""

from collections.abc import Iterable

from insight_core.base.messages.model import Message
from insight_core.base.settings.protocols import ProtocolSettings
from insight_core.base.text import fold, stands_in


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
    if bot_id in message.mentions or (quoted and quoted.user_id == bot_id) or stands_in(fold(bot_id), text):
        return True
    return (
        last_own is not None
        and last_own.user_id == bot_id
        and message.time - last_own.time <= settings.alias_seconds
        and any(stands_in(fold(name), text) for name in names)
    )
