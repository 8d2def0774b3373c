"""Settings: `insight.toml` in the home folder, overridden by the environment."""

from insight_core.base.settings.loading import load_settings
from insight_core.base.settings.model import GroupSettings, Settings

__all__ = ["GroupSettings", "Settings", "load_settings"]
