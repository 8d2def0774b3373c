"""How far learning has come in each group."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, select

from insight_core.db.schema.style import progress

_OF_CHAT = progress.c.chat_id == bindparam("chat")
_READ = select(progress).where(_OF_CHAT)
_UPDATE = progress.update().where(_OF_CHAT)
_REVISE = _UPDATE.values(revision=progress.c.revision + 1)


class Retry(StrEnum):
    """A group that fails in a shared run gets one run of its own, which alone can turn it red."""

    DUE = "due"
    MADE = "made"


@dataclass(frozen=True, slots=True)
class Progress:
    chat_id: int
    paired_seq: int  # messages up to here have been searched for pairs
    refreshed_seq: int  # ... are in the reply shape
    swept_seq: int  # ... have been through a whole sweep, reports included
    revision: int  # rises with every change to what the files are built from
    swept_revision: int
    swept_settings: str  # digest of the settings that the files were built with
    swept_at: float
    served_at: float  # when it last had a turn at the label budget
    funnel: dict[str, int]
    holdup: str | None  # why its last labelling stopped early
    failure: str | None
    retry: str | None  # a `Retry`, while it is failing
    reports: dict[str, Any]  # by asset: what Dagster was last told, and when; and a digest of the files
    failing_checks: list[str]
    read_back_time: int | None  # history has been searched for pairs back to this message's time
    read_back_seq: int | None  # ... and number


def get_progress(connection: Connection, chat_id: int) -> Progress:
    return Progress(*connection.execute(_READ, {"chat": chat_id}).one())


def all_progress(connection: Connection, *conditions: ColumnElement[bool]) -> dict[int, Progress]:
    return {row.chat_id: Progress(*row) for row in connection.execute(select(progress).where(*conditions))}


def progress_of(connection: Connection, chat_ids: Collection[int]) -> dict[int, Progress]:
    return all_progress(connection, progress.c.chat_id.in_(chat_ids))


def all_holdups(connection: Connection) -> dict[int, str]:
    held_up = select(progress.c.chat_id, progress.c.holdup).where(progress.c.holdup.is_not(None))
    return {row.chat_id: row.holdup for row in connection.execute(held_up)}


def update_progress(connection: Connection, chat_id: int, **values: object) -> None:
    connection.execute(_UPDATE, {"chat": chat_id, **values})


def revise(connection: Connection, chat_id: int) -> None:
    """Note that the group's files are out of date. A sweep killed after this is made up for by the next."""
    connection.execute(_REVISE, {"chat": chat_id})


def claim_retries(connection: Connection) -> list[int]:
    """The chats that are due a run of their own. Each is handed out once."""
    claim = progress.update().where(progress.c.retry == Retry.DUE.value).values(retry=Retry.MADE.value)
    return list(connection.scalars(claim.returning(progress.c.chat_id)))
