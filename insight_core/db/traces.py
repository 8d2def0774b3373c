"""Finding the rows that hold a member's words or name, and deleting or blanking them."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import batched

from sqlalchemy import Connection, bindparam, or_, select

from insight_core.base.messages.private import private_chat_id, private_peer
from insight_core.db.chats import BOT_ACCOUNTS, Chat, all_chats
from insight_core.db.database import Store
from insight_core.db.repeats import repeats_of_members
from insight_core.db.schema.chat import aliases, chats, messages
from insight_core.db.schema.erasure import opt_outs
from insight_core.db.schema.experiment import exposure_bubbles, exposures
from insight_core.db.schema.llm import llm_usage
from insight_core.db.schema.memory import identities, memories, memory_sources
from insight_core.db.schema.review import rulings

_PER_TRANSACTION = 500
_DELETE_ALIAS = aliases.delete().filter_by(**{column.name: bindparam(column.name) for column in aliases.c})
_IS_OURS = messages.c.user_id.in_(BOT_ACCOUNTS)


@dataclass(frozen=True, slots=True)
class Presence:
    """Where some accounts appear among one chat's messages, by `seq`."""

    said: set[int]  # in their private chat, the bot's side too
    replies: set[int]  # our bots', to them or in their words
    mentions: set[int]
    newest_time: int

    def __bool__(self) -> bool:
        return bool(self.said or self.replies or self.mentions)


def find_presence(connection: Connection, chat: Chat, accounts: Collection[str]) -> Presence:
    column = messages.c
    in_chat = select(column.seq, column.time).where(column.chat_id == chat.id)
    is_private = private_peer(chat.group_id) in accounts
    said = connection.execute(in_chat if is_private else in_chat.where(column.user_id.in_(accounts))).all()
    seqs = {row.seq for row in said}
    names_them = or_(*((" " + column.mentions + " ").contains(f" {a} ", autoescape=True) for a in accounts))
    mentioning = connection.execute(in_chat.where(column.mentions != "", names_them)).all()
    mentions = {row.seq for row in mentioning}
    turns = select(exposures.c.turn_id).where(
        exposures.c.chat_id == chat.id, exposures.c.user_id.in_(accounts)
    )
    bubbles = select(exposure_bubbles.c.message_id).where(exposure_bubbles.c.turn_id.in_(turns))
    sent_to_them = set(connection.scalars(bubbles))
    if not (seqs or mentions or sent_to_them):
        return Presence(set(), set(), set(), 0)

    their_ids: set[str] = set()
    addressed = set(mentions)
    for seq, message_id in connection.execute(
        select(aliases.c.seq, aliases.c.message_id).filter_by(chat_id=chat.id)
    ):
        if seq in seqs:
            their_ids.add(message_id)
        elif message_id in sent_to_them:
            addressed.add(seq)
    ours = connection.execute(in_chat.add_columns(column.quote_id).where(_IS_OURS))
    replies = {row.seq for row in ours if row.seq in addressed or row.quote_id in their_ids}
    replies |= repeats_of_members(connection, chat, accounts) if seqs else set()
    newest = max((row.time for row in (*said, *mentioning)), default=0)
    return Presence(seqs, replies - seqs, mentions - seqs - replies, newest)


def messages_before(connection: Connection, chat: Chat, time: float, limit: int) -> list[int]:
    query = select(messages.c.seq).where(messages.c.chat_id == chat.id, messages.c.time < int(time))
    return list(connection.scalars(query.limit(limit)))


def messages_dated_after(connection: Connection, chat: Chat, time: int, *, stored_before: int) -> list[int]:
    query = select(messages.c.seq).where(messages.c.chat_id == chat.id, messages.c.time > time)
    return [seq for seq in connection.scalars(query) if seq < stored_before]


def blank_messages(connection: Connection, chat_id: int, seqs: Collection[int]) -> None:
    """The rows and their aliases stay, so that a redelivery is still known for one."""
    named = messages.update().where(messages.c.chat_id == chat_id, messages.c.seq.in_(seqs))
    connection.execute(named.values(text="", mentions="", is_speech=False))


def delete_messages(store: Store, chat: Chat, seqs: Collection[int]) -> None:
    """Aliases have no index by message, so they are looked up before any lock is taken."""
    ids: dict[int, list[dict[str, object]]] = {seq: [] for seq in sorted(seqs)}
    with store.read() as connection:
        for alias in connection.execute(select(aliases).filter_by(chat_id=chat.id)) if ids else ():
            if alias.seq in ids:
                ids[alias.seq].append(alias._asdict())
    for part in batched(ids, _PER_TRANSACTION):
        with store.write() as connection:
            if rows := [alias for seq in part for alias in ids[seq]]:
                connection.execute(_DELETE_ALIAS, rows)
            connection.execute(messages.delete().filter_by(chat_id=chat.id).where(messages.c.seq.in_(part)))


def remove_mentions(store: Store, chat: Chat, seqs: Collection[int], accounts: Collection[str]) -> None:
    read = select(messages.c.seq, messages.c.mentions).filter_by(chat_id=chat.id)
    write = messages.update().filter_by(chat_id=chat.id, seq=bindparam("number"))
    for part in batched(sorted(seqs), _PER_TRANSACTION):
        with store.write() as connection:
            if rows := [
                {"number": seq, "mentions": " ".join(user for user in named.split() if user not in accounts)}
                for seq, named in connection.execute(read.where(messages.c.seq.in_(part)))
            ]:
                connection.execute(write, rows)


def disown_chat(connection: Connection, chat: Chat) -> None:
    """A private chat's id names its member. The row stays, so that its number is never used again."""
    nobody = private_chat_id(chat.bot_id, f"erased {chat.id}")
    connection.execute(chats.update().filter_by(id=chat.id).values(group_id=nobody, newest_time=0))


def disown_exposures(store: Store, accounts: Collection[str]) -> int:
    """Their outcomes still count in the experiment."""
    with store.read() as connection:
        turns = connection.scalars(select(exposures.c.turn_id).where(exposures.c.user_id.in_(accounts))).all()
    for part in batched(turns, _PER_TRANSACTION):
        with store.write() as connection:
            connection.execute(exposures.update().where(exposures.c.turn_id.in_(part)).values(user_id=""))
    return len(turns)


def delete_links(connection: Connection, accounts: Collection[str]) -> int:
    """Returns how many accounts were linked."""
    named = identities.c.user_id.in_(accounts) | identities.c.person.in_(accounts)
    return connection.execute(identities.delete().where(named)).rowcount


def known_accounts(connection: Connection) -> set[str]:
    """Every user id in the store. It reads whole tables."""
    columns = (
        *(
            table.c.user_id
            for table in (messages, exposures, llm_usage, memory_sources, identities, opt_outs)
        ),
        *(memories.c[name] for name in ("subject", "author", "place")),
        rulings.c.subject,
    )
    found = {user for column in columns for user in connection.scalars(select(column).distinct())}
    for mentions in connection.scalars(select(messages.c.mentions).distinct()):
        found.update(mentions.split())
    return found | {peer for chat in all_chats(connection) if (peer := private_peer(chat.group_id))}
