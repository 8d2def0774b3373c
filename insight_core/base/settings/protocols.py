"""Settings of game protocols."""

from pydantic import NonNegativeFloat, PositiveInt

from insight_core.base.settings.section import Section


class ProtocolSettings(Section):
    min_cases: PositiveInt = 3
    min_people: PositiveInt = 2
    alias_seconds: NonNegativeFloat = 180
    cooldown_seconds: NonNegativeFloat = 600
