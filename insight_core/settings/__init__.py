"""Settings: `insight.toml` in the home folder, overridden by the environment."""

from insight_core.settings.loading import load_settings
from insight_core.settings.model import (
    GroupSettings,
    LabellingSettings,
    LlmSettings,
    PairSettings,
    ProfileSettings,
    Settings,
    ShapeSettings,
    WindowSettings,
)

__all__ = [
    "GroupSettings",
    "LabellingSettings",
    "LlmSettings",
    "PairSettings",
    "ProfileSettings",
    "Settings",
    "ShapeSettings",
    "WindowSettings",
    "load_settings",
]
