"""Settings of memories: how they fade and merge."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from insight_core.base.settings.section import Section, Share


class MemorySettings(Section):
    daily_retention: Annotated[float, Field(gt=0, le=1)] = 0.95
    affect_weight: NonNegativeFloat = 2
    min_strength: Share = 0.1
    clear_days: PositiveFloat = 7
    rough_days: PositiveFloat = 30
    merge_days: PositiveFloat = 7
    merge_overlap: Share = 0.5
    events_per_turn: NonNegativeInt = 4
    facts_per_turn: NonNegativeInt = 3
    fresh_hours: NonNegativeFloat = 12
    pins_per_person: NonNegativeInt = 20
    max_pin_length: NonNegativeInt = 200
    confirm_seconds: PositiveFloat = 300
    batch_messages: PositiveInt = 20
    hold_hours: NonNegativeFloat = 6
    backlog_days: NonNegativeFloat = 3
    extract_cron: str = "10 * * * *"
    diary_cron: str = "40 6 * * *"
    chapter_cron: str = "50 7 * * 1"
