"""A message as it arrives, and as learning reads it."""

from dataclasses import dataclass
from enum import StrEnum


class Speaker(StrEnum):
    HUMAN = "human"
    OWN_BOT = "own_bot"
    OTHER_BOT = "other_bot"
    NOBODY = "nobody"  # system lines, forwards and cards: not the sender's own words


@dataclass(slots=True)
class RawMessage:
    """One account's view of one message. Several accounts can each see the same message."""

    bot_id: str
    group_id: str
    message_id: str
    time: int
    user_id: str
    sender_name: str
    text: str
    mentions: tuple[str, ...] = ()
    quote_id: str | None = None
    is_speech: bool = True
    lacks_seconds: bool = False  # then `time` is the start of its minute


@dataclass(slots=True)
class Message:
    """A stored message. `seq` is our own number for it, unique within its chat."""

    seq: int
    message_id: str
    time: int
    user_id: str
    sender_name: str
    text: str  # media appear as placeholders; line breaks are kept, since they separate bubbles
    mentions: tuple[str, ...] = ()  # user ids that the platform marked with an @
    quoted_seq: int | None = None
    speaker: Speaker = Speaker.HUMAN
