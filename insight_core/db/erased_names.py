"""Keyed digests of what erased members were called in each group."""

import secrets
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from sqlalchemy import Connection, bindparam, select

from insight_core.base.messages.erased_names import ErasedNames, NameDigest, name_digests
from insight_core.base.messages.model import RawMessage
from insight_core.base.messages.private import private_peer
from insight_core.db.chats import Chat
from insight_core.db.database import insert_missing
from insight_core.db.erasures import Erasure, is_erased
from insight_core.db.schema.chat import messages
from insight_core.db.schema.erasure import erased_names

_OF_GROUP = select(*(erased_names.c[name] for name in NameDigest._fields)).where(
    erased_names.c.group_id == bindparam("group")
)


def read_erased_names(connection: Connection, group_id: str) -> ErasedNames:
    return ErasedNames(_digests(connection, group_id))


def names_of(connection: Connection, chat: Chat, accounts: Collection[str]) -> list[str]:
    theirs = select(messages.c.sender_name).filter_by(chat_id=chat.id).where(messages.c.user_id.in_(accounts))
    return list(connection.scalars(theirs.distinct()))


def add_erased_names(connection: Connection, group_id: str, names: Collection[str]) -> None:
    if names and not private_peer(group_id):
        known = _digests(connection, group_id)
        key = min((each.key for each in known), default=secrets.token_hex(16))
        _add(connection, group_id, name_digests(names, key) - known)


def note_refused_names(
    connection: Connection, offered: Iterable[RawMessage], listed: Mapping[str, Erasure]
) -> None:
    """An erased member may take a new name, or turn up in a group whose history is imported later."""
    by_group = defaultdict[str, set[str]](set)
    for each in offered:
        if is_erased(listed, each.time, each.user_id):
            by_group[each.group_id].add(each.sender_name)
    for group_id, names in by_group.items():
        add_erased_names(connection, group_id, names)


def move_erased_names(connection: Connection, group_id: str, new_group_id: str) -> None:
    _add(connection, new_group_id, _digests(connection, group_id))
    connection.execute(erased_names.delete().filter_by(group_id=group_id))


def _digests(connection: Connection, group_id: str) -> set[NameDigest]:
    return {NameDigest(*row) for row in connection.execute(_OF_GROUP, {"group": group_id})}


def _add(connection: Connection, group_id: str, names: Iterable[NameDigest]) -> None:
    insert_missing(connection, erased_names, [each._asdict() | {"group_id": group_id} for each in names])
