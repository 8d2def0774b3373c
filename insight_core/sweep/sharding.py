"""A sweep cut into stages that different machines can run.

Linking and building take the CPU, and each group's share of them stands alone, so they go in shards. The LLM
stage stays whole: groups then take turns at the budget exactly as in one process, and the endpoint sees
`llm.concurrency` requests at a time however many workers there are.
"""

import asyncio
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from insight_core.llm import Gate
from insight_core.store.chats import Chat
from insight_core.sweep.link_model import usable_link_model
from insight_core.sweep.options import SweepOptions
from insight_core.sweep.pairing import collect_pairs
from insight_core.sweep.run import GroupOutcome, Sweep
from insight_core.sweep.vetting import vet_lexicons
from insight_core.workspace import Workspace


@dataclass(frozen=True)
class Shard:
    """What one stage hands to the next."""

    options: SweepOptions
    begun_at: float
    chats: list[Chat]
    failures: dict[Chat, str] = field(default_factory=dict)
    complaints: dict[str, str] = field(default_factory=dict)  # by check

    def split(self, parts: int) -> list["Shard"]:
        """The groups that have not failed, dealt out largest first."""
        standing = sorted(set(self.chats) - set(self.failures), key=lambda chat: (-chat.last_seq, chat.id))
        return [
            Shard(self.options, self.begun_at, standing[part::parts])
            for part in range(min(parts, len(standing)))
        ]

    def with_results(self, parts: Iterable["Shard"]) -> "Shard":
        failures, complaints = dict(self.failures), dict(self.complaints)
        for part in parts:
            failures |= part.failures
            complaints |= part.complaints
        return replace(self, failures=failures, complaints=complaints)


class StagedSweep(Sweep):
    """`Sweep.run`, a stage at a time. Each stage can be run again if its worker dies."""

    def __init__(self, workspace: Workspace, gate: Gate | None, shard: Shard) -> None:
        super().__init__(workspace, gate, shard.options)
        self.failures |= shard.failures
        self._shard = shard
        options = shard.options
        self.calls_llm = bool(gate) and (options.label_pending or options.redo_stale or options.explain_slang)

    @property
    def result(self) -> Shard:
        return replace(self._shard, failures=self.failures)

    def begin(self) -> None:
        self._delete_what_is_due()

    def pair(self) -> None:
        model = usable_link_model(self._workspace.home)
        # All new pairs have waited equally long, or the fastest worker's groups would be served first.
        workspace = replace(self._workspace, clock=lambda: self._shard.begun_at)
        for chat in self._shard.chats:
            with self._guard(chat):
                collect_pairs(workspace, chat, model, afresh=self._options.backfill)

    def ask_llm(self) -> None:
        if self._gate:
            self._label(self._standing(self._shard.chats))
            if self._options.explain_slang:
                standing = self._standing(self._shard.chats)
                asyncio.run(vet_lexicons(self._workspace, self._gate, standing, self._guard))

    def build(self) -> Iterator[GroupOutcome]:
        """With no LLM stage to wait for, each group is also linked and labelled here."""
        model = None if self.calls_llm else usable_link_model(self._workspace.home)
        if self.calls_llm:
            self._options = replace(self._options, label_pending=False, redo_stale=False, explain_slang=False)
        for chat in self._shard.chats:
            yield from self._run_stages([chat], model)

    def end(self) -> None:
        self._record_failures()
