"""The pool of candidate pairs, and their labels."""

from collections.abc import Collection, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, and_, bindparam, case, func, select, union

from insight_core.base.messages.matching import CLOCK_SKEW
from insight_core.db.history import END_OF_TIME
from insight_core.db.progress import revise
from insight_core.db.schema.chat import messages
from insight_core.db.schema.style import pairs
from insight_core.models.labels import Action, Form, Intensity, Label, Labeller, Manner, Relation
from insight_core.models.pairs import Candidate, Example, PairKind, PairState

MAX_MISSES = 3  # answers that may leave a pair out before it is set aside

_CANDIDATE_COLUMNS = [field.name for field in fields(Candidate)]
_MANNER_COLUMNS = [field.name for field in fields(Manner)]
_ABSTENTION: dict[str, object] = {
    "state": PairState.SET_ASIDE.value,
    "certainty": 1.0,
    **dict.fromkeys(["is_reply_pair", "transferable", *_MANNER_COLUMNS]),
}
_IN_CHAT = pairs.c.chat_id == bindparam("chat")
_THIS_PAIR = _IN_CHAT & (pairs.c.reply_seq == bindparam("number"))
_SIDES = (pairs.c.reply_seq, pairs.c.trigger_seq)  # each has an index, which an OR would not use
_PENDING = pairs.c.state == PairState.PENDING.value
_IN_PERIOD = pairs.c.time.between(bindparam("since"), bindparam("until"))
_IS_LOCAL = pairs.c.labeller == Labeller.LOCAL
# A pending pair carries the local labeller's label, and serves as an example until a paid one replaces it.
IS_PROVISIONAL = _PENDING & pairs.c.is_reply_pair.is_(True) & pairs.c.transferable.is_(True)
_BEST_FIRST = (pairs.c.score.desc(), pairs.c.reply_seq.desc())
_CANDIDATES = select(*(pairs.c[name] for name in _CANDIDATE_COLUMNS)).where(_IN_CHAT)
_NEWEST = _CANDIDATES.order_by(pairs.c.time.desc(), pairs.c.reply_seq.desc()).limit(bindparam("limit"))
_EXAMPLES = _CANDIDATES.add_columns(
    *(pairs.c[name] for name in [*_MANNER_COLUMNS, "labeller", "model", "prompt_hash", "certainty"])
).where((pairs.c.state == PairState.ACCEPTED.value) | IS_PROVISIONAL)
_NEWEST_EXAMPLES = (
    _EXAMPLES.where(_IN_PERIOD)
    .order_by(pairs.c.time.desc(), pairs.c.reply_seq.desc())
    .execution_options(yield_per=500)
)
_OVERFLOW = (
    select(pairs.c.reply_seq).where(_IN_CHAT, _PENDING).order_by(*_BEST_FIRST).offset(bindparam("size"))
)
_SAME_MESSAGE = and_(
    messages.c.chat_id == pairs.c.chat_id,
    messages.c.time.between(pairs.c.time - CLOCK_SKEW, pairs.c.time + CLOCK_SKEW),
    messages.c.user_id == pairs.c.reply_user_id,
    (messages.c.message_id == pairs.c.reply_id) | (messages.c.text == pairs.c.reply_text),
)
_PAIRED = union(
    select(pairs.c.reply_seq).where(_IN_CHAT, _IN_PERIOD),
    select(messages.c.seq).where(_IN_CHAT, _IN_PERIOD, pairs.c.labeller == Labeller.IMPORTED, _SAME_MESSAGE),
)
_PENDING_BETWEEN = _CANDIDATES.where(_PENDING, _IN_PERIOD)


@dataclass(frozen=True, slots=True)
class Backlog:
    """What an LLM could still do for one group."""

    pairs: int
    waiting_since: int


def add_pairs(connection: Connection, chat_id: int, found: Sequence[Candidate], now: float) -> None:
    shared = {"chat_id": chat_id, "pooled_at": int(now), "state": PairState.PENDING.value}
    if rows := [shared | _candidate_row(pair) for pair in found]:
        connection.execute(pairs.insert(), rows)


def add_labelled(
    connection: Connection,
    chat_id: int,
    found: Sequence[Candidate],
    labels: Mapping[int, Label | None],
    labeller: Labeller,
    now: float,
    *,
    provisional: bool,
) -> None:
    """With a `provisional` label, a pair is pending all the same."""
    shared = {"chat_id": chat_id, "pooled_at": int(now), **_origin(labeller)}
    if provisional:
        shared["state"] = PairState.PENDING.value
    if rows := [_candidate_row(pair) | _label_row(labels[pair.reply_seq]) | shared for pair in found]:
        connection.execute(pairs.insert(), rows)


def trim_pool(connection: Connection, chat_id: int, size: int) -> int:
    """Let the worst pending pairs go, and return how many. An example among them stays as it is."""
    overflow = set(connection.scalars(_OVERFLOW, {"chat": chat_id, "size": size}))
    if not overflow:
        return 0
    examples = pairs.update().where(
        _IN_CHAT, IS_PROVISIONAL, pairs.c.reply_seq.in_(_OVERFLOW.correlate(None))
    )
    kept = connection.execute(
        examples.values(state=PairState.ACCEPTED.value), {"chat": chat_id, "size": size}
    )
    remove_pending(connection, chat_id, overflow)
    return len(overflow) - kept.rowcount


def remove_pending(connection: Connection, chat_id: int, reply_seqs: set[int]) -> None:
    if rows := [{"chat": chat_id, "number": seq} for seq in reply_seqs]:
        connection.execute(pairs.delete().where(_THIS_PAIR, _PENDING), rows)


def pairs_naming(connection: Connection, chat_id: int, seqs: Collection[int]) -> list[Candidate]:
    """The pairs with one of these messages on either side."""
    query = union(*(_CANDIDATES.where(side.in_(seqs)) for side in _SIDES))
    return [_candidate(row) for row in connection.execute(query, {"chat": chat_id})]


def remove_pairs_naming(connection: Connection, chat_id: int, seqs: Collection[int]) -> None:
    for side in _SIDES:
        connection.execute(pairs.delete().where(_IN_CHAT, side.in_(seqs)), {"chat": chat_id})


def paired_members(connection: Connection, chat_id: int) -> set[str]:
    sides = (select(column).where(_IN_CHAT) for column in (pairs.c.trigger_user_id, pairs.c.reply_user_id))
    return {user for side in sides for user in connection.scalars(side.distinct(), {"chat": chat_id})}


def replies_involving(connection: Connection, chat_id: int, user_ids: Collection[str]) -> list[int]:
    """The pairs, by reply, with the words of one of these members on either side."""
    involved = pairs.c.reply_user_id.in_(user_ids) | pairs.c.trigger_user_id.in_(user_ids)
    query = select(pairs.c.reply_seq).where(_IN_CHAT, involved)
    return list(connection.scalars(query, {"chat": chat_id})) if user_ids else []


def paired_replies(connection: Connection, chat_id: int, since: int, until: int) -> set[int]:
    """With the messages that were stored only after an example of them was imported."""
    period = {"chat": chat_id, "since": since - CLOCK_SKEW, "until": until + CLOCK_SKEW}
    return set(connection.scalars(_PAIRED, period))


def pending_between(connection: Connection, chat_id: int, since: int, until: int) -> list[Candidate]:
    period = {"chat": chat_id, "since": since, "until": until}
    return [_candidate(row) for row in connection.execute(_PENDING_BETWEEN, period)]


def newest_pairs(connection: Connection, chat_id: int, limit: int) -> list[Candidate]:
    return [_candidate(row) for row in connection.execute(_NEWEST, {"chat": chat_id, "limit": limit})]


def pending_pairs(connection: Connection, chat_id: int) -> list[Candidate]:
    query = _CANDIDATES.where(_PENDING).order_by(*_BEST_FIRST)
    return [_candidate(row) for row in connection.execute(query, {"chat": chat_id})]


def pairs_with_states(connection: Connection, chat_id: int) -> Iterator[tuple[Candidate, PairState]]:
    query = _CANDIDATES.add_columns(pairs.c.state).order_by(pairs.c.time, pairs.c.reply_seq)
    for row in connection.execute(query, {"chat": chat_id}):
        yield _candidate(row), PairState(row.state)


def label_queue(
    connection: Connection, chat_id: int, limit: int, *, redo_unless: Labeller | None = None
) -> list[Candidate]:
    """The next pairs for an LLM: pending ones, then those that only the local labeller has seen."""
    wanted = _awaits_llm() if redo_unless is None else _PENDING | _is_stale(redo_unless)
    query = _CANDIDATES.where(wanted).order_by(case((_PENDING, 0), else_=1), *_BEST_FIRST).limit(limit)
    return [_candidate(row) for row in connection.execute(query, {"chat": chat_id})]


def backlog(connection: Connection, chat_id: int, *, pending_only: bool = False) -> Backlog:
    query = select(func.count(), func.coalesce(func.min(pairs.c.pooled_at), 0))
    query = query.where(_IN_CHAT, _PENDING if pending_only else _awaits_llm())
    return Backlog(*connection.execute(query, {"chat": chat_id}).one())


def save_labels(
    connection: Connection, chat_id: int, labels: Mapping[int, Label | None], labeller: Labeller
) -> None:
    """Store labels by reply. None sets a pair aside."""
    if not labels:
        return
    origin = _origin(labeller)
    rows = [{"chat": chat_id, "number": seq, **origin, **_label_row(label)} for seq, label in labels.items()]
    connection.execute(pairs.update().where(_THIS_PAIR), rows)
    revise(connection, chat_id)


def save_provisional(
    connection: Connection, chat_id: int, labels: Mapping[int, Label], labeller: Labeller
) -> None:
    """Label pairs that are still pending, and leave them so."""
    shared = {"chat": chat_id, **_origin(labeller)}
    if rows := [shared | {"number": seq} | _verdict_row(label) for seq, label in labels.items()]:
        connection.execute(pairs.update().where(_THIS_PAIR, _PENDING), rows)
        revise(connection, chat_id)


def count_miss(connection: Connection, chat_id: int, reply_seq: int) -> int:
    """Note that an answer left this pair out. Returns how often that has happened."""
    statement = pairs.update().where(_THIS_PAIR).values(misses=pairs.c.misses + 1).returning(pairs.c.misses)
    return connection.scalar(statement, {"chat": chat_id, "number": reply_seq}) or 0


def paid_labels(
    connection: Connection, chat_id: int, replies: set[str], labeller: Labeller
) -> dict[tuple[str, str], Label]:
    """The labels that this labeller already gave to these reply texts, by trigger and reply."""
    query = select(pairs).where(
        _IN_CHAT,
        pairs.c.reply_text.in_(replies),
        pairs.c.is_reply_pair.is_not(None),
        ~(_PENDING | _is_stale(labeller)),
    )
    return {
        (row.trigger_text, row.reply_text): Label(
            row.is_reply_pair, row.transferable, _manner(row) if row.action else None
        )
        for row in connection.execute(query, {"chat": chat_id})
    }


def read_examples(
    connection: Connection, chat_id: int, since: int = -END_OF_TIME, until: int = END_OF_TIME
) -> Generator[Example]:
    """Newest first, the provisional ones too. Close it if it is not read to its end."""
    with connection.execute(_NEWEST_EXAMPLES, {"chat": chat_id, "since": since, "until": until}) as rows:
        for row in rows:
            labeller = Labeller(row.labeller, row.model, row.prompt_hash)
            yield Example(_candidate(row), _manner(row), labeller, row.certainty)


def count_stale(connection: Connection, chat_id: int, current: Labeller) -> int:
    query = select(func.count()).where(_IN_CHAT, _is_stale(current))
    return connection.execute(query, {"chat": chat_id}).scalar_one()


def stale_local_pairs(connection: Connection, chat_id: int, current: Labeller) -> list[Candidate]:
    query = _CANDIDATES.where(_IS_LOCAL, _is_stale(current))
    return [_candidate(row) for row in connection.execute(query, {"chat": chat_id})]


def pairs_lost_to(connection: Connection, chat_id: int, model: str) -> list[Candidate]:
    """What this LLM rejected or kept garbling, under any prompt. Not what its provider's filter refused."""
    garbled = (pairs.c.state == PairState.SET_ASIDE.value) & (pairs.c.misses >= MAX_MISSES)
    lost = (pairs.c.state == PairState.REJECTED.value) | garbled
    query = _CANDIDATES.where(pairs.c.labeller == Labeller.LLM, pairs.c.model == model, lost)
    return [_candidate(row) for row in connection.execute(query, {"chat": chat_id})]


def _awaits_llm() -> ColumnElement[bool]:
    return _PENDING | _IS_LOCAL


def _is_stale(current: Labeller) -> ColumnElement[bool]:
    """Labelled with another model or prompt. The local labeller never outdates an LLM."""
    prompts = [current.prompt_hash, *current.earlier_prompts]
    differs = ~_PENDING & ((pairs.c.model != current.model) | pairs.c.prompt_hash.not_in(prompts))
    if current.name == Labeller.LOCAL:
        return differs & _IS_LOCAL
    return differs & (pairs.c.labeller != Labeller.IMPORTED)


def _candidate(row: Row[Any]) -> Candidate:
    *source, kind, quoted, confidence, score = row[: len(_CANDIDATE_COLUMNS)]
    return Candidate(*source, kind=PairKind(kind), quoted=quoted, confidence=confidence, score=score)  # type: ignore[misc]


def _manner(row: Row[Any]) -> Manner:
    return Manner(Action(row.action), Relation(row.relation), Form(row.form), Intensity(row.intensity))


def _candidate_row(pair: Candidate) -> dict[str, object]:
    return {name: getattr(pair, name) for name in _CANDIDATE_COLUMNS}


def _origin(labeller: Labeller) -> dict[str, object]:
    return {"labeller": labeller.name, "model": labeller.model, "prompt_hash": labeller.prompt_hash}


def _label_row(label: Label | None) -> dict[str, object]:
    if label is None:
        return _ABSTENTION
    state = PairState.ACCEPTED if label.accepted else PairState.REJECTED
    return {"state": state.value, **_verdict_row(label)}


def _verdict_row(label: Label) -> dict[str, object]:
    return {
        "is_reply_pair": label.is_reply_pair,
        "transferable": label.transferable,
        "certainty": label.certainty,
    } | {name: label.manner and getattr(label.manner, name).value for name in _MANNER_COLUMNS}
