"""A sweep cut into stages that different machines can run.

Linking and building take the CPU, and each group's share of them stands alone, so they go in shards. The LLM
stage stays whole: groups then take turns at the budget exactly as in one process, and the endpoint sees
`llm.concurrency` requests at a time however many workers there are.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from insight_core.db.chats import Chat
from insight_core.llm import Gate
from insight_core.pipeline.options import SweepOptions
from insight_core.pipeline.run import Sweep
from insight_core.workspace import Workspace


@dataclass(frozen=True)
class Shard:
    """What one stage hands to the next."""

    options: SweepOptions
    begun_at: float
    chats: list[Chat]
    failures: dict[Chat, str] = field(default_factory=dict)
    complaints: dict[str, str] = field(default_factory=dict)  # by check

    def split(self, parts: int) -> list[Shard]:
        """The groups that have not failed, dealt out largest first."""
        standing = sorted(set(self.chats) - set(self.failures), key=lambda chat: (-chat.last_seq, chat.id))
        return [
            Shard(self.options, self.begun_at, standing[part::parts])
            for part in range(min(parts, len(standing)))
        ]

    def sweep(self, workspace: Workspace, gate: Gate | None) -> Sweep:
        sweep = Sweep(workspace, gate, self.options)
        sweep.failures |= self.failures
        return sweep

    def as_begun(self, workspace: Workspace) -> Workspace:
        """So that all new pairs have waited equally long, and the fastest worker's are not served first."""
        return replace(workspace, clock=lambda: self.begun_at)

    def with_results(self, parts: Iterable[Shard]) -> Shard:
        failures, complaints = dict(self.failures), dict(self.complaints)
        for part in parts:
            failures |= part.failures
            complaints |= part.complaints
        return replace(self, failures=failures, complaints=complaints)
