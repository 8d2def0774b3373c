"""The messages that a lexicon is counted from, and the LLM's glosses."""

from collections.abc import Collection, Generator
from dataclasses import dataclass
from itertools import starmap

from sqlalchemy import Connection, bindparam, select

from insight_core.db.database import insert_or_update
from insight_core.db.schema.chat import STAND_IN, messages
from insight_core.db.schema.lexicon import gloss_sources, glosses, lexicon_progress
from insight_core.models.terms import Kind


@dataclass(slots=True)
class Line:
    """As much of a message as counting needs."""

    seq: int
    message_id: str
    time: int
    user_id: str
    sender_name: str
    text: str


@dataclass(frozen=True, slots=True)
class Gloss:
    term: str
    kind: Kind
    meaning: str | None
    sources: dict[int, str]  # message ids by seq


@dataclass(frozen=True, slots=True)
class Marks:
    asked_seq: int = 0
    replayed_seq: int = 0


_LINES = (
    select(*(messages.c[name] for name in Line.__slots__))
    .where(messages.c.chat_id == bindparam("chat"), messages.c.time <= bindparam("until"))
    .where(messages.c.is_speech)
    .order_by(messages.c.time.desc(), messages.c.seq.desc())
    .limit(bindparam("count"))
)
_LINES_THROUGH = _LINES.where(
    messages.c.seq + 0 <= bindparam("last_seq"),  # the "+ 0" keeps the planner on the time index
    messages.c.bot_id != STAND_IN,
).execution_options(yield_per=500)
_GLOSSES = (
    select(glosses, messages.c.seq, messages.c.message_id)
    .join(gloss_sources)
    .join(messages, (messages.c.chat_id == glosses.c.chat_id) & (messages.c.seq == gloss_sources.c.seq))
    .where(glosses.c.chat_id == bindparam("chat"))
    .order_by(messages.c.seq.desc(), glosses.c.term)
)
_MARKS = select(lexicon_progress).where(lexicon_progress.c.chat_id == bindparam("chat"))


def read_lines(connection: Connection, chat_id: int, until: float, count: int) -> list[Line]:
    """The latest up to `until`, oldest first."""
    rows = connection.execute(_LINES, {"chat": chat_id, "until": int(until), "count": count}).all()
    return list(starmap(Line, reversed(rows)))


def stream_lines(
    connection: Connection, chat_id: int, until: float, last_seq: int, count: int
) -> Generator[Line]:
    """Newest first, and fetched only as far as they are read."""
    bounds = {"chat": chat_id, "until": int(until), "last_seq": last_seq, "count": count}
    with connection.execute(_LINES_THROUGH, bounds) as rows:
        yield from starmap(Line, rows)


def read_glosses(connection: Connection, chat_id: int) -> dict[str, Gloss]:
    """By term, the newest first."""
    found: dict[str, Gloss] = {}
    for row in connection.execute(_GLOSSES, {"chat": chat_id}):
        if row.term not in found:
            found[row.term] = Gloss(row.term, Kind(row.kind), row.meaning, {})
        found[row.term].sources[row.seq] = row.message_id
    return found


def save_gloss(connection: Connection, chat_id: int, gloss: Gloss) -> bool:
    """False, and nothing is saved, if a source was withdrawn while the LLM was answering."""
    standing = select(messages.c.seq).where(
        messages.c.chat_id == chat_id, messages.c.seq.in_(gloss.sources), messages.c.is_speech
    )
    if set(connection.scalars(standing)) != set(gloss.sources):
        return False
    key = {"chat_id": chat_id, "term": gloss.term}
    connection.execute(glosses.delete().filter_by(**key))
    connection.execute(glosses.insert(), key | {"kind": gloss.kind.value, "meaning": gloss.meaning})
    connection.execute(gloss_sources.insert(), [key | {"seq": seq} for seq in gloss.sources])
    return True


def remove_glosses_naming(connection: Connection, chat_id: int, seqs: Collection[int]) -> None:
    named = select(gloss_sources.c.term).filter_by(chat_id=chat_id).where(gloss_sources.c.seq.in_(seqs))
    connection.execute(glosses.delete().filter_by(chat_id=chat_id).where(glosses.c.term.in_(named)))


def read_marks(connection: Connection, chat_id: int) -> Marks:
    row = connection.execute(_MARKS, {"chat": chat_id}).first()
    return Marks(row.asked_seq, row.replayed_seq) if row else Marks()


def set_marks(connection: Connection, chat_id: int, **seqs: int) -> None:
    insert_or_update(connection, lexicon_progress, [{"chat_id": chat_id, **seqs}])


def last_asked(connection: Connection, chat_id: int) -> int:
    """The time of the message that the group's last call had reached, or 0."""
    reached = select(messages.c.time).filter_by(chat_id=chat_id)
    reached = reached.where(messages.c.seq <= read_marks(connection, chat_id).asked_seq)
    return connection.scalar(reached.order_by(messages.c.seq.desc()).limit(1)) or 0
