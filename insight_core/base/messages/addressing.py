"""The bot's name in a message."""

import re
from collections.abc import Container, Sequence
from functools import lru_cache

from insight_core.base.messages.model import Message
from insight_core.base.messages.names import spoken_text
from insight_core.base.text import fold


def names_the_bot(text: str, names: Sequence[str]) -> bool:
    return _name_pattern(tuple(names)).search(fold(text)) is not None


def turns_to_bot(
    message: Message, bot_id: str, own_seqs: Container[int | None], names: Sequence[str]
) -> bool:
    """By an @, by quoting one of the bot's messages, or by its name."""
    return bot_id in message.mentions or message.quoted_seq in own_seqs or names_the_bot(message.text, names)


def addressed_text(text: str, names: Sequence[str]) -> str:
    """What is said to the bot, without the name that it opens with."""
    spoken = spoken_text(text, {name.casefold() for name in names})
    called = _name_pattern(tuple(names)).match(spoken.lower())
    return spoken[called.end() :].lstrip(" ,，:：") if called else spoken


@lru_cache(maxsize=256)
def _name_pattern(names: tuple[str, ...]) -> re.Pattern[str]:
    """A Latin name must stand alone: "Al" is not in "also"."""
    folded = (re.escape(fold(name)) for name in names)
    return re.compile(
        "|".join(rf"(?<![a-z0-9]){name}(?![a-z0-9])" if name.isascii() else name for name in folded)
    )
