"""From a group's rulings to the form in which they are materialized."""

from sqlalchemy import Connection

from insight_core.db.chats import Chat
from insight_core.db.pairs import paired_members, replies_involving
from insight_core.db.rulings import Ruling, read_rulings, unlearned_among
from insight_core.style.bans import NO_RULINGS, Review
from insight_core.style.profile import example_id


def read_review(connection: Connection, chat: Chat) -> Review:
    if not (rulings := read_rulings(connection, chat.id)):
        return NO_RULINGS
    members = paired_members(connection, chat.id) if Ruling.UNLEARNED_MEMBER in rulings else ()
    unlearned = replies_involving(connection, chat.id, unlearned_among(members, rulings))
    return Review(
        banned_lines=frozenset(rulings[Ruling.BANNED_LINE]),
        banned_examples=frozenset(rulings[Ruling.BANNED_EXAMPLE]),
        unlearned_examples=frozenset(example_id(chat.group_id, seq) for seq in unlearned),
        approved_examples=frozenset(rulings[Ruling.APPROVED_EXAMPLE]),
        pin=min(rulings[Ruling.PIN], default=None),
    )
