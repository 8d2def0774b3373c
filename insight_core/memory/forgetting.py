"""Deleting memories, and the portraits that were drawn from them."""

from collections.abc import Collection
from itertools import batched
from pathlib import Path
from urllib.parse import quote, unquote

from sqlalchemy import ColumnElement, select

from insight_core.base.home import Home
from insight_core.db import Store
from insight_core.db.memories import accounts_of, delete_memories
from insight_core.db.schema.memory import memories, memory_sources
from insight_core.models.memories import Scope

PORTRAITS_LOCK = "portraits"  # held from reading a person's memories to writing their portrait
_PER_TRANSACTION = 200


def of_people(accounts: Collection[str]) -> ColumnElement[bool]:
    """About them, on their word, filed in their private chats or resting on a message of theirs."""
    column = memories.c
    return (
        column.subject.in_(accounts)
        | column.author.in_(accounts)
        | ((column.scope == Scope.PRIVATE.value) & column.place.in_(accounts))
        | _with_source(memory_sources.c.user_id.in_(accounts))
    )


def resting_on(chat_id: int, seqs: Collection[int]) -> ColumnElement[bool]:
    return _with_source((memory_sources.c.chat_id == chat_id) & memory_sources.c.seq.in_(seqs))


def erase_memories(home: Home, store: Store, condition: ColumnElement[bool]) -> int:
    column = memories.c
    query = select(column.id, column.subject, column.author, column.place).where(condition)
    with store.read() as connection:
        rows = connection.execute(query).all()
        named = {user for row in rows for user in (row.subject, row.author, row.place) if user}
        people = {account for user in named for account in accounts_of(connection, user)}
    if not rows:
        return 0
    with home.lock(PORTRAITS_LOCK):
        # Files before rows: after a crash in between, the rows still tell a second call whose to delete.
        delete_portraits(home, people)
        for ids in batched((row.id for row in rows), _PER_TRANSACTION):
            with store.write() as connection:
                delete_memories(connection, column.id.in_(ids))
    return len(rows)


def portrait_file(home: Home, bot_id: str, user_id: str) -> Path:
    return home.portraits / bot_id / f"{quote(user_id, safe='')}.md"


def delete_portraits(home: Home, people: Collection[str]) -> None:
    """Under every bot, along with any draft that a killed writer left. The caller holds the lock."""
    for path in list(home.portraits.glob("*/*")):
        if unquote(path.stem) in people or path.suffix == ".tmp":
            path.unlink()


def _with_source(condition: ColumnElement[bool]) -> ColumnElement[bool]:
    return memories.c.id.in_(select(memory_sources.c.memory_id).where(condition))
