"""What a group holds, and in one phrase why."""

from collections import Counter
from dataclasses import dataclass
from enum import StrEnum

from sqlalchemy import Connection

from insight_core.base.errors import BudgetSpent, Denied, LlmError
from insight_core.db.chats import Chat
from insight_core.db.cross_chat import PROVISIONAL, pair_counts
from insight_core.db.progress import Progress, get_progress
from insight_core.models.pairs import PairState
from insight_core.pipeline.pairing import CONSIDERED
from insight_core.style.candidates import Unpaired
from insight_core.style.label_trust import SetAside


class State(StrEnum):
    NOT_SWEPT = "not swept yet"
    FAILED = "failed"
    NO_INPUT = "no input"
    ALL_FILTERED = "all filtered"
    AWAITING_LABELS = "awaiting labels"
    AWAITING_BUDGET = "awaiting budget"
    ENDPOINT_DOWN = "endpoint down"
    ENDPOINT_REFUSED = "endpoint refused"
    MODEL_SET_ASIDE = "model set aside"
    LEARNING = "learning"


UNHEALTHY = frozenset({State.ENDPOINT_DOWN, State.ENDPOINT_REFUSED, State.MODEL_SET_ASIDE})


def holdup_note(error: LlmError | None) -> str | None:
    """What `Progress.holdup` stores: the state, then its cause."""
    if error is None:
        return None
    state = {BudgetSpent: State.AWAITING_BUDGET, Denied: State.ENDPOINT_REFUSED}.get(
        type(error), State.ENDPOINT_DOWN
    )
    return f"{state}: {error}"


def set_aside_note(aside: SetAside) -> str:
    return f"{State.MODEL_SET_ASIDE}: {aside.cause}, so the local labeller stands in"


@dataclass(frozen=True)
class GroupStatus:
    state: State
    cause: str
    pairs: dict[PairState, int]
    provisional: int  # pending pairs that serve as examples meanwhile
    funnel: dict[str, int]

    @property
    def examples(self) -> int:
        return self.pairs[PairState.ACCEPTED] + self.provisional


def group_status(connection: Connection, chat: Chat) -> GroupStatus:
    return status_of(get_progress(connection, chat.id), pair_counts(connection, [chat.id])[chat.id])


def status_of(progress: Progress, counts: Counter[str]) -> GroupStatus:
    """`counts` are the group's pairs, by state."""
    pairs = {state: counts[state] for state in PairState}
    state, _, cause = (progress.holdup or "").partition(": ")
    if progress.failure:
        state, cause = State.FAILED, progress.failure
    return GroupStatus(
        State(state or _state(progress, counts)), cause, pairs, counts[PROVISIONAL], progress.funnel
    )


def _state(progress: Progress, pairs: Counter[str]) -> State:
    if pairs[PairState.ACCEPTED] or pairs[PROVISIONAL]:
        return State.LEARNING
    if pairs[PairState.PENDING]:
        return State.AWAITING_LABELS
    if not progress.paired_seq:
        return State.NOT_SWEPT
    human = progress.funnel.get(CONSIDERED, 0) - progress.funnel.get(Unpaired.NOT_HUMAN, 0)
    return State.ALL_FILTERED if human > 1 else State.NO_INPUT
