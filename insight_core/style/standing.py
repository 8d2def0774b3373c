"""From a group's rulings to the form in which they are materialized."""

from sqlalchemy import Connection

from insight_core.db.chats import Chat
from insight_core.db.pairs import replies_involving
from insight_core.db.rulings import Ruling, read_rulings
from insight_core.style.bans import NO_RULINGS, Review
from insight_core.style.profile import example_id


def read_review(connection: Connection, chat: Chat) -> Review:
    if not (rulings := read_rulings(connection, chat.id)):
        return NO_RULINGS
    unlearned = replies_involving(connection, chat.id, rulings[Ruling.UNLEARNED_MEMBER])
    return Review(
        banned_lines=frozenset(rulings[Ruling.BANNED_LINE]),
        banned_examples=frozenset(rulings[Ruling.BANNED_EXAMPLE]),
        unlearned_examples=frozenset(example_id(chat.group_id, seq) for seq in unlearned),
        approved_examples=frozenset(rulings[Ruling.APPROVED_EXAMPLE]),
        pin=min(rulings[Ruling.PIN], default=None),
    )
