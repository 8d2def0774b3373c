"""How long by-products are kept."""

from typing import Annotated

from pydantic import Field, PositiveInt

from insight_core.base.settings.section import Section

Days = Annotated[float, Field(ge=1, le=36_500)]


class HousekeepingSettings(Section):
    cron: str = "30 3 * * *"
    run_days: Annotated[float, Field(ge=0, le=36_500)] = 7
    exposure_days: Days = 30
    usage_days: Days = 400
    archive_days: Days = 30
    min_archives: PositiveInt = 3
