"""Bans, approvals and pins."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from enum import StrEnum

from sqlalchemy import Connection, bindparam, select

from insight_core.db.database import insert_missing
from insight_core.db.erasures import pseudonym
from insight_core.db.schema.chat import messages
from insight_core.db.schema.review import rulings


class Ruling(StrEnum):
    BANNED_LINE = "banned_line"  # a fingerprint, never the words
    BANNED_EXAMPLE = "banned_example"  # an example id
    APPROVED_EXAMPLE = "approved_example"  # an example id
    UNLEARNED_MEMBER = "unlearned_member"  # a user id or, once they were erased, its pseudonym
    PIN = "pin"  # a value of `active_pipeline`; a group has at most one


Rulings = Mapping[Ruling, Collection[str]]

_IN_CHAT = rulings.c.chat_id == bindparam("chat_id")
_READ = select(rulings.c.kind, rulings.c.subject).where(_IN_CHAT)
_REMOVE = rulings.delete().filter_by(**{column.name: bindparam(column.name) for column in rulings.c})


def read_rulings(connection: Connection, chat_id: int) -> defaultdict[Ruling, set[str]]:
    found: defaultdict[Ruling, set[str]] = defaultdict(set)
    for kind, subject in connection.execute(_READ, {"chat_id": chat_id}):
        found[Ruling(kind)].add(subject)
    return found


def add_rulings(connection: Connection, chat_id: int, added: Rulings) -> None:
    insert_missing(connection, rulings, _rows(chat_id, added))


def remove_rulings(connection: Connection, chat_id: int, removed: Rulings) -> None:
    if rows := _rows(chat_id, removed):
        connection.execute(_REMOVE, rows)


def unlearned_among(user_ids: Iterable[str], ruled: Rulings) -> set[str]:
    subjects = ruled.get(Ruling.UNLEARNED_MEMBER, ())
    return {each for each in user_ids if each in subjects or pseudonym(each) in subjects}


def disown_rulings(connection: Connection, accounts: Collection[str]) -> None:
    """A ruling against a member loses their id, and holds if they come back."""
    kind = Ruling.UNLEARNED_MEMBER
    theirs = rulings.delete().filter_by(kind=kind.value).where(rulings.c.subject.in_(accounts))
    for chat_id, account in connection.execute(theirs.returning(rulings.c.chat_id, rulings.c.subject)).all():
        add_rulings(connection, chat_id, {kind: [pseudonym(account)]})


def has_spoken(connection: Connection, chat_id: int, user_id: str) -> bool:
    query = select(messages.c.seq).filter_by(chat_id=chat_id, user_id=user_id).limit(1)
    return connection.scalar(query) is not None


def _rows(chat_id: int, by_kind: Rulings) -> list[dict[str, object]]:
    return [
        {"chat_id": chat_id, "kind": kind.value, "subject": subject}
        for kind, subjects in by_kind.items()
        for subject in subjects
    ]
