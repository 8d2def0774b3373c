"""Settings of the group lexicon."""

from pydantic import Field, PositiveFloat, PositiveInt

from insight_core.base.settings.section import Section


class LexiconSettings(Section):
    max_messages: int = Field(3000, ge=1, le=50_000)
    min_people: int = Field(3, ge=2)
    min_uses: int = Field(4, ge=2)
    half_life_hours: PositiveFloat = 6
    max_terms: PositiveInt = 100
    batch_size: int = Field(8, ge=1, le=32)
    messages_per_call: PositiveInt = 500
