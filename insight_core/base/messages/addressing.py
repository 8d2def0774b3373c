"""The bot's name in a message."""

import re
from collections.abc import Container, Sequence
from functools import lru_cache

from insight_core.base.messages.model import Message, RawMessage
from insight_core.base.messages.names import spoken_text
from insight_core.base.messages.private import private_peer
from insight_core.base.text import fold


def names_the_bot(text: str, names: Sequence[str]) -> bool:
    return _name_pattern(tuple(names)).search(fold(text)) is not None


def turns_to_bot(
    message: Message, bot_id: str, own_seqs: Container[int | None], names: Sequence[str]
) -> bool:
    """By an @, by quoting one of the bot's messages, or by its name."""
    return bot_id in message.mentions or message.quoted_seq in own_seqs or names_the_bot(message.text, names)


def commanded_bot(
    message: Message | RawMessage,
    chat_id: str,
    heard_by: str,
    bots: Container[str],
    names: Sequence[str],
    quoted_author: str | None = None,
) -> str | None:
    """The account that these words are said to. A command counts only if there is one.

    It is stricter than waking: an @ outweighs a quote or a name, and the name must call, not just occur.
    """
    if private_peer(chat_id):
        addressees = [heard_by]
    elif message.mentions:
        addressees = [*message.mentions]
    else:
        addressees = [quoted_author or "", heard_by if calls_by_name(message.text, names) else ""]
    return next((account for account in addressees if account in bots), None)


def calls_by_name(text: str, names: Sequence[str]) -> bool:
    """Whether the text opens with the bot's name, or closes with it set apart."""
    name = _name_pattern(tuple(names)).pattern
    return re.search(rf"^@?(?:{name})|[@,\s](?:{name})\W*$", fold(text)) is not None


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
