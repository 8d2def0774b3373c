"""Settings of the sweep and of what it learns."""

from typing import Annotated

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
)

from insight_core.base.settings.section import Port, Section, Share

CURRENT, V2 = "v3", "v2"
# Which profile guidance reads: the current one, the v2 backup, or the backup with this stamp.
Pipeline = Annotated[str, Field(pattern=rf"^({CURRENT}|{V2}|[0-9]{{14}})$")]


class WindowSettings(Section):
    """The last `window_days` before a group's newest message, stretched or cut to fit the counts."""

    window_days: PositiveFloat = 7
    window_min_messages: PositiveInt
    window_max_messages: PositiveInt = 100_000


class PairSettings(WindowSettings):
    window_min_messages: PositiveInt = 2000
    min_confidence: Share = 0.25
    max_reply_length: PositiveInt = 80
    pool_size: PositiveInt = 2000


class LabellingSettings(Section):
    max_pairs: NonNegativeInt = 24
    hold_hours: NonNegativeFloat = 72


class ProfileSettings(Section):
    expiry_days: PositiveFloat = 90
    min_examples: PositiveInt = 1000
    well_filled: PositiveInt = 50
    max_author_share: Share = 0.2
    max_direct_pairs: PositiveInt = 2000
    pattern_min_cases: PositiveInt = 3
    pattern_min_people: PositiveInt = 2
    direct_min_people: PositiveInt = 2
    require_approval: bool = False
    history_days: PositiveFloat = 14
    max_backups: PositiveInt = 60


class GuidanceSettings(Section):
    max_pairs: NonNegativeInt = 4
    max_patterns: NonNegativeInt = 2
    max_habits: NonNegativeInt = 1
    pair_similarity: Share = 0.35
    pattern_similarity: Share = 0.25
    recent_replies: NonNegativeInt = 6
    direct_share: Share = 0.15


class ShapeSettings(WindowSettings):
    window_min_messages: PositiveInt = 500
    turn_gap_seconds: PositiveInt = 120
    answer_seconds: PositiveInt = 300
    length_margin: NonNegativeInt = 12
    min_length: PositiveInt = 16
    max_length: PositiveInt = 40


class SweepSettings(Section):
    cron: str = "0 */6 * * *"
    refresh_cron: str = "*/20 * * * *"
    tune_cron: str = "30 4 * * 1"
    max_groups: PositiveInt = 1024
    second_process_from: PositiveInt = 250  # groups
    max_retries: NonNegativeInt = 5
    report_every_hours: NonNegativeFloat = 6
    dagster_port: Port = 3000
