"""Reading across many chats at once, never with a query for each."""

from collections import Counter, defaultdict
from collections.abc import Collection

from sqlalchemy import ColumnElement, Connection, func, select

from insight_core.db.pairs import IS_PROVISIONAL
from insight_core.db.schema.chat import chats, messages
from insight_core.db.schema.memory import memories
from insight_core.db.schema.style import pairs
from insight_core.models.memories import Scope

PROVISIONAL = "provisional"
_NAMES_WITHIN = 2000  # there is no index by sender, so only a chat's newest messages are searched


def pair_counts(connection: Connection, chat_ids: Collection[int]) -> defaultdict[int, Counter[str]]:
    """By chat, then by `PairState`. Under PROVISIONAL are the pending pairs that serve as examples."""
    keys = pairs.c.chat_id, pairs.c.state
    query = select(*keys, func.count(), func.count().filter(IS_PROVISIONAL)).where(
        pairs.c.chat_id.in_(chat_ids)
    )
    counts: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for chat_id, state, count, provisional in connection.execute(query.group_by(*keys)):
        counts[chat_id].update({state: count, PROVISIONAL: provisional})
    return counts


def nicknames(connection: Connection, user_ids: Collection[str]) -> dict[str, str]:
    """What these people were last called in a group that remembers them. One group each bounds the work."""
    theirs = memories.c.subject.in_(user_ids) & (memories.c.scope == Scope.GROUP.value)
    places = select(func.max(memories.c.place)).where(theirs).group_by(memories.c.subject)
    query = (
        select(messages.c.user_id, messages.c.sender_name, func.max(messages.c.time).label("latest"))
        .join(chats, (chats.c.id == messages.c.chat_id) & (messages.c.seq > chats.c.last_seq - _NAMES_WITHIN))
        .where(chats.c.group_id.in_(places), messages.c.user_id.in_(user_ids), messages.c.sender_name != "")
        .group_by(messages.c.user_id, messages.c.sender_name)
    )
    return {row.user_id: row.sender_name for row in connection.execute(query.order_by("latest"))}


def holding_words(words: str) -> list[ColumnElement[bool]]:
    """Conditions for `read_memories`: each word is in the text or the topic."""
    return [
        memories.c.text.icontains(word, autoescape=True) | memories.c.topic.icontains(word, autoescape=True)
        for word in words.split()
    ]
