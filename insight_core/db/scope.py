"""Who may see which memories, and where a new one is filed. Every read passes through `visible_from`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

from sqlalchemy import ColumnElement, and_, or_, true

from insight_core.base.errors import InputError
from insight_core.base.messages.private import private_chat_id, private_peer
from insight_core.db.schema.memory import memories
from insight_core.models.memories import Place, Scope


@dataclass(frozen=True, slots=True)
class Viewer:
    """A chat, and the person who is speaking in it."""

    place: Place
    user_id: str = ""

    def __post_init__(self) -> None:
        if self.place.scope is Scope.GENERAL or not (self.place.bot_id and self.place.key):
            raise InputError("memories are read for a bot and one group or private chat")

    @classmethod
    def in_chat(cls, bot_id: str, chat_id: str, user_id: str = "") -> Self:
        return cls(place_of(bot_id, chat_id), user_id)

    @property
    def chat_id(self) -> str:
        return chat_id_of(self.place)


@dataclass(frozen=True, slots=True)
class Operator:
    """Sees every chat. What is read this way is for the operator's eyes, never for a prompt."""

    bot_id: str | None = None


def place_of(bot_id: str, chat_id: str) -> Place:
    peer = private_peer(chat_id)
    return Place(bot_id, Scope.GROUP, chat_id) if peer is None else Place(bot_id, Scope.PRIVATE, peer)


def chat_id_of(place: Place) -> str:
    return private_chat_id(place.bot_id, place.key) if place.scope is Scope.PRIVATE else place.key


def filing_place(said_in: Place, author: str, owner: str | None) -> Place:
    """The owner's remarks in a group are filed as the owner's private memories."""
    is_owners = said_in.scope is Scope.GROUP and author == owner
    return Place(said_in.bot_id, Scope.PRIVATE, author) if is_owners else said_in


def filed_at(place: Place) -> ColumnElement[bool]:
    column = memories.c
    return and_(column.bot_id == place.bot_id, column.scope == place.scope.value, column.place == place.key)


@lru_cache(maxsize=64)  # a turn asks for each layer, and building the clause costs more than running it
def visible_to(viewer: Viewer | Operator, accounts: tuple[str, ...]) -> ColumnElement[bool]:
    """`accounts` are all those of a private chat's person."""
    if isinstance(viewer, Operator):
        return true() if viewer.bot_id is None else memories.c.bot_id == viewer.bot_id
    return visible_from(viewer.place.scope, **viewer_values(viewer, accounts))


def visible_from(scope: Scope, *, bot: object, key: object, accounts: Any) -> ColumnElement[bool]:
    """The rule itself, over `viewer_values` or over parameters that stand for them."""
    column = memories.c

    def filed(under: Scope, *conditions: ColumnElement[bool]) -> ColumnElement[bool]:
        return and_(column.bot_id == bot, column.scope == under.value, *conditions)

    if scope is Scope.GROUP:
        return or_(filed(Scope.GENERAL), filed(Scope.GROUP, column.place == key))
    return or_(
        filed(Scope.GENERAL),
        filed(Scope.PRIVATE, column.place.in_(accounts)),
        filed(Scope.GROUP, column.author.in_(accounts)),
    )


def viewer_values(viewer: Viewer, accounts: Sequence[str]) -> dict[str, object]:
    return {"bot": viewer.place.bot_id, "key": viewer.place.key, "accounts": accounts}
