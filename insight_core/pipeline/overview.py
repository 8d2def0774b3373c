"""The figures that an operator asks for, one row a group."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TypedDict

from insight_core.db.chats import Chat
from insight_core.db.history import count_messages
from insight_core.db.pairs import count_stale
from insight_core.llm import Purpose
from insight_core.models.pairs import PairState
from insight_core.pipeline.local_labelling import current_labeller
from insight_core.pipeline.status import State, group_status
from insight_core.workspace import Workspace


class StatusRow(TypedDict):
    bot_id: str
    group_id: str
    messages: int
    pairs_pending: int
    examples: int
    provisional: int  # of the examples: still pending
    rejected: int
    set_aside: int
    stale_labels: int
    state: State
    cause: str
    funnel: dict[str, int]


def status_rows(workspace: Workspace, chats: Sequence[Chat]) -> list[StatusRow]:
    labeller = current_labeller(workspace.settings)
    with workspace.store.read() as connection:
        return [
            StatusRow(
                bot_id=chat.bot_id,
                group_id=chat.group_id,
                messages=count_messages(connection, chat),
                pairs_pending=(status := group_status(connection, chat)).pairs[PairState.PENDING],
                examples=status.examples,
                provisional=status.provisional,
                rejected=status.pairs[PairState.REJECTED],
                set_aside=status.pairs[PairState.SET_ASIDE],
                stale_labels=count_stale(connection, chat.id, labeller),
                state=status.state,
                cause=status.cause,
                funnel=status.funnel,
            )
            for chat in chats
        ]


def sweep_summary(workspace: Workspace, rows: Sequence[StatusRow]) -> Iterator[str]:
    if rows:
        examples, pending = sum(row["examples"] for row in rows), sum(row["pairs_pending"] for row in rows)
        yield f"Groups swept: {len(rows):,}. They hold {examples:,} examples and {pending:,} pending pairs."
    else:
        yield "No group has anything new, or pending pairs that can be labelled now."
    for (state, cause), groups in Counter((row["state"], row["cause"]) for row in rows).most_common():
        yield f"{groups:>7,} {state}" + (f": {cause}" if cause else "")
    if workspace.settings.llm.configured:
        left = workspace.gate().requests_left(Purpose.LABEL)
        yield f"Label budget: {left:,} of {workspace.settings.budget.label:,} requests left today."
