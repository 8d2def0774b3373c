"""What one sweep is asked to do."""

from dataclasses import dataclass
from enum import StrEnum


class Asset(StrEnum):
    """The assets that are partitioned by group, upstream first."""

    MESSAGES = "messages"
    CANDIDATE_PAIRS = "candidate_pairs"
    LABELED_EXAMPLES = "labeled_examples"
    STYLE_PROFILES = "style_profiles"
    REPLY_SHAPES = "reply_shapes"
    PROTOCOL_PATTERNS = "protocol_patterns"
    GROUP_LEXICON = "group_lexicon"
    EXPOSURE_OUTCOMES = "exposure_outcomes"
    EXPERIMENT_VERDICTS = "experiment_verdicts"


FLEET_VERDICT = "fleet_verdict"
# A group has these only once the bot has replied in it.
EXPERIMENT_ASSETS = frozenset({Asset.EXPOSURE_OUTCOMES, Asset.EXPERIMENT_VERDICTS})
# Refreshed every 20 minutes as well as by the sweep.
FREQUENT_ASSETS = frozenset({Asset.REPLY_SHAPES, Asset.GROUP_LEXICON})


@dataclass(frozen=True)
class SweepOptions:
    assets: frozenset[Asset] = frozenset(Asset)
    checks: frozenset[str] = frozenset()
    backfill: bool = False  # search the whole window again, and report every asset, changed or not
    partitioned: bool = False  # the run names its partitions, so a failure turns them red with no retry
    label_pending: bool = True  # whether the LLM may be called for labels
    explain_slang: bool = False  # whether it may be called for the lexicon
    redo_stale: bool = False
    send_partial: bool = False
    max_pairs: int | None = None  # in place of each group's own setting

    @property
    def is_whole(self) -> bool:
        return self.assets >= set(Asset) - {Asset.MESSAGES}
