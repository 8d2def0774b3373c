"""Bots take turns at the memory budget. Each has a run of its own, which leaves the others their parts."""

import math
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager

from pydantic import RootModel

from insight_core.base.errors import BudgetSpent
from insight_core.base.health_records import read_record, record_lock, record_path, write_record
from insight_core.db.chats import local_bots
from insight_core.db.memories import remembering_bots
from insight_core.llm import Gate, Prompt, Purpose
from insight_core.llm.report import spending_on
from insight_core.models.memories import Layer
from insight_core.pipeline.memory.extraction import estimate, has_work
from insight_core.pipeline.memory.summaries import unwritten
from insight_core.workspace import Workspace


class _Round(RootModel[list[str]]):
    """The bots that have had their turn. Losing it only starts a new round."""


class _TurnGate(Gate):
    """Shuts once only `leave` requests are left. Dear requests thus end a turn sooner."""

    def __init__(self, workspace: Workspace, leave: int) -> None:
        super().__init__(workspace.home, workspace.store, lambda: workspace.settings, workspace.clock)
        self._leave = leave

    async def ask(self, purpose: Purpose, prompt: Prompt, group_id: str, user_id: str = "") -> str:
        if self._leave and self.requests_left(purpose) <= self._leave:
            raise BudgetSpent(f"this run's part of today's {purpose} budget is spent")
        return await super().ask(purpose, prompt, group_id, user_id)


def _part_of(left: int, bot_id: str, waiting: Collection[str], served: Collection[str]) -> int:
    """An equal part for each bot whose turn is still to come. They get what does not divide."""
    sharing = len({bot_id, *(each for each in waiting if each not in served)})
    return left // sharing if bot_id in served else math.ceil(left / sharing)


def can_extract(workspace: Workspace, bot_id: str) -> bool:
    """Whether a scheduled run has anything to read, and any budget to read it with."""
    left = workspace.gate().requests_left(Purpose.MEMORY)
    return left > 0 and has_work(workspace, bot_id) and left > _kept_for_summaries(workspace)


def _kept_for_summaries(workspace: Workspace) -> int:
    """Scheduled extraction runs first each day, and must leave the summaries that are due up to half."""
    layers = Layer.DIARY, Layer.CHAPTER
    due = sum(_summary_requests(workspace, bot_id, layer) for bot_id in _bots(workspace) for layer in layers)
    return min(due, workspace.settings.budget.memory // 2)


def extraction_turn(
    workspace: Workspace,
    bot_id: str,
    group_id: str | None = None,
    *,
    history: bool = False,
    patient: bool = True,
) -> AbstractContextManager[Gate]:
    def is_waiting(other: str) -> bool:
        if patient:
            return has_work(workspace, other)
        return estimate(workspace, other, group_id, history=history).requests > 0

    kept = _kept_for_summaries(workspace) if patient else 0
    return _turn(workspace, "extraction", bot_id, is_waiting, kept)


def summary_turn(workspace: Workspace, bot_id: str, layer: Layer) -> AbstractContextManager[Gate]:
    return _turn(workspace, layer, bot_id, lambda other: _summary_requests(workspace, other, layer) > 0, 0)


@contextmanager
def _turn(
    workspace: Workspace, queue: str, bot_id: str, is_waiting: Callable[[str], bool], kept: int
) -> Iterator[Gate]:
    """The gate for one run. Only a run that sent something has had its turn."""
    waiting = {bot_id, *filter(is_waiting, _bots(workspace) - {bot_id})}
    name = f"turns-{queue}"
    path = record_path(workspace.home, name)
    with record_lock(workspace.home, name):
        last = read_record(path, _Round)
        served = set(last.root) if last and waiting - set(last.root) else set()
        left, sent = workspace.gate().requests_left(Purpose.MEMORY), _requests_sent(workspace)
        yield _TurnGate(workspace, left - _part_of(max(0, left - kept), bot_id, waiting, served))
        if _requests_sent(workspace) != sent:
            write_record(path, _Round(sorted({*served, bot_id})))


def _bots(workspace: Workspace) -> set[str]:
    with workspace.store.read() as connection:
        return {*local_bots(connection), *remembering_bots(connection)}


def _summary_requests(workspace: Workspace, bot_id: str, layer: Layer) -> int:
    """A lone note needs none."""
    return sum(len(notes) > 1 for notes in unwritten(workspace, bot_id, layer).values())


def _requests_sent(workspace: Workspace) -> int:
    with workspace.store.read() as connection:
        return spending_on(connection, workspace.today()).by_purpose[Purpose.MEMORY].requests
