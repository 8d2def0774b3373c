"""What one sweep is asked to do."""

from dataclasses import dataclass

from insight_core.pipeline.stages import STAGES
from insight_core.style.evaluation import DEFAULT_TURNS


@dataclass(frozen=True)
class SweepOptions:
    assets: frozenset[str] = frozenset(STAGES)
    checks: frozenset[str] = frozenset()
    backfill: bool = False  # search the whole window again, and report every asset, changed or not
    partitioned: bool = False  # the run names its partitions, so a failure turns them red with no retry
    label_pending: bool = True  # whether the LLM may be called for labels
    explain_slang: bool = False  # whether it may be called for the lexicon
    redo_stale: bool = False
    send_partial: bool = False
    max_pairs: int | None = None  # in place of each group's own setting
    held_out_turns: int = DEFAULT_TURNS  # for an evaluation

    @property
    def is_whole(self) -> bool:
        return self.assets >= STAGES.keys()
