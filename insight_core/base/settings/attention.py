"""Settings of speaking unasked."""

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from insight_core.base.settings.section import Section, Share


class AttentionSettings(Section):
    max_topics: PositiveInt = 3
    expiry_messages: PositiveInt = 18
    summary_after: PositiveInt = 11
    capture_below: Share = 0.5
    persona_weight: NonNegativeFloat = 1
    trending_weight: NonNegativeFloat = 3
    half_life_seconds: PositiveFloat = 900
    silence_factor: PositiveFloat = 0.8
    speaking_factor: PositiveFloat = 1.5
    follow_up_factor: PositiveFloat = 1.1
    rebuke_factor: PositiveFloat = 0.7
    look_again_after: PositiveInt = 6
    calls_per_1000: NonNegativeFloat = 18
    max_saved_calls: NonNegativeFloat = 3
    max_borrowed_calls: NonNegativeFloat = 10
    cooldown_seconds: NonNegativeFloat = 120
    per_hour: NonNegativeInt = 6
    quiet_hours: PositiveFloat = 2
