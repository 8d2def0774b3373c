"""Settings of the experiment and its breaker."""

from typing import Annotated

from pydantic import Field, PositiveFloat, PositiveInt

from insight_core.base.settings.section import Section, Share


class ExperimentSettings(Section):
    control_share: Share = 0.1
    window_seconds: PositiveInt = 90
    window_messages: Annotated[int, Field(ge=1, le=50)] = 3
    min_turns: PositiveInt = 200
    min_control_turns: PositiveInt = 20
    min_gap: Share = 0.03
    min_ratio: Annotated[float, Field(ge=1)] = 1.5
    min_z: PositiveFloat = 2.3
