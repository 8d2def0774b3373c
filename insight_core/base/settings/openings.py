"""Settings of the conversations that the bot opens itself."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat

from insight_core.base.settings.section import Section

Hour = Annotated[int, Field(ge=0, le=24)]


class OpeningSettings(Section):
    groups: tuple[str, ...] = ()
    people: tuple[str, ...] = ()
    per_day: NonNegativeInt = 1
    quiet_from: Hour = 22
    quiet_until: Hour = 9
    idle_minutes: NonNegativeFloat = 30
    stale_days: PositiveFloat = 7
    check_seconds: PositiveFloat = 60
