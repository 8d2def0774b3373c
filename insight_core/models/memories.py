"""A memory, of any layer, and the place where it is filed."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, NamedTuple, Self


class Scope(StrEnum):
    GROUP = "group"
    PRIVATE = "private"
    GENERAL = "general"  # given by the operator, and known in every chat of the bot


class Layer(StrEnum):
    EVENT = "event"
    RELATION = "relation"
    FACT = "fact"
    CHAPTER = "chapter"
    DIARY = "diary"
    SKILL = "skill"
    GAP = "gap"
    SUMMARY = "summary"  # of a live topic, and shown only with it


@dataclass(frozen=True, slots=True)
class Place:
    bot_id: str
    scope: Scope
    key: str = ""  # the group, or the person of the private chat


class SourceMessage(NamedTuple):
    chat_id: int
    seq: int
    user_id: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Memory:
    id: int = 0  # until it is stored
    place: Place
    layer: Layer = Layer.EVENT
    subject: str = ""  # the account that it is about
    author: str = ""  # the account on whose word it rests; empty if several, or the operator's
    topic: str = ""
    text: str
    detail: str = ""  # the original words
    affect: int = 0
    pinned: bool = False
    time: float  # when it happened or was last confirmed; decay counts from here
    closed_at: float | None = None  # when it was superseded, ceased to hold or was dealt with
    superseded_by: int | None = None
    attributes: Mapping[str, Any] = field(default_factory=dict)  # what only its layer has

    @property
    def is_firsthand(self) -> bool:
        return bool(self.author) and self.author == self.subject

    def replaced_by(self, successor: Memory | None) -> Self:
        """Closed as of the successor's time, if there is one."""
        return replace(self, closed_at=successor.time, superseded_by=successor.id) if successor else self
