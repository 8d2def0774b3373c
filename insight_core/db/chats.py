"""Groups, and the bots that collect them."""

from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, select

from insight_core.base.errors import NotFoundError
from insight_core.base.messages.private import private_peer
from insight_core.db.database import insert_missing, upsert
from insight_core.db.schema.chat import bots, chats
from insight_core.db.schema.rebinding import former_bots
from insight_core.db.schema.style import progress

BOT_ACCOUNTS = select(bots.c.bot_id).union(select(former_bots.c.bot_id))
IS_GROUP = ~chats.c.group_id.contains("/")
_BY_NAME = select(chats).where(chats.c.group_id == bindparam("chat"))


@dataclass(frozen=True, slots=True)
class Chat:
    id: int
    group_id: str
    bot_id: str
    last_seq: int
    newest_time: int

    @property
    def key(self) -> str:
        """The name of its partition."""
        return f"{self.bot_id}:{self.group_id}"


def all_chats(connection: Connection) -> list[Chat]:
    """Groups and private chats."""
    return [Chat(*row) for row in connection.execute(select(chats).order_by(chats.c.id))]


def all_groups(connection: Connection) -> list[Chat]:
    return [Chat(*row) for row in connection.execute(select(chats).where(IS_GROUP).order_by(chats.c.id))]


def find_chat(connection: Connection, chat_id: str) -> Chat | None:
    """A group or a private chat."""
    row = connection.execute(_BY_NAME, {"chat": chat_id}).first()
    return Chat(*row) if row else None


def chat_by_id(connection: Connection, chat_id: int) -> Chat:
    return Chat(*connection.execute(select(chats).filter_by(id=chat_id)).one())


def get_group(connection: Connection, name: str) -> Chat:
    """`name` is a group id or a partition key."""
    chat = find_chat(connection, name.rpartition(":")[2])
    if chat is None or private_peer(chat.group_id) or name not in {chat.group_id, chat.key}:
        raise NotFoundError(f"No group {name}. `insight status` lists the groups.")
    return chat


def lock_chats(connection: Connection, collectors: dict[str, str]) -> dict[str, Chat]:
    """Lock these groups until the transaction ends, creating the new ones under the given collector."""
    # One order everywhere, so that two writers cannot deadlock.
    locking = select(chats).where(chats.c.group_id.in_(collectors)).order_by(chats.c.id).with_for_update()
    known = set(connection.scalars(select(chats.c.group_id).where(chats.c.group_id.in_(collectors))))
    if new := [
        {"group_id": group, "bot_id": collectors[group]} for group in sorted(collectors.keys() - known)
    ]:
        created = connection.scalars(
            upsert(connection, chats).on_conflict_do_nothing().returning(chats.c.id), new
        )
        if rows := [{"chat_id": chat_id} for chat_id in created]:
            connection.execute(progress.insert(), rows)
    return {row.group_id: Chat(*row) for row in connection.execute(locking)}


def local_bots(connection: Connection) -> frozenset[str]:
    return frozenset(connection.scalars(select(bots.c.bot_id)))


def bot_accounts(connection: Connection) -> frozenset[str]:
    """The local bots, and the accounts that they had before a rebind."""
    return frozenset(connection.scalars(BOT_ACCOUNTS))


def add_local_bots(connection: Connection, bot_ids: set[str]) -> None:
    insert_missing(connection, bots, [{"bot_id": bot_id} for bot_id in sorted(bot_ids)])
