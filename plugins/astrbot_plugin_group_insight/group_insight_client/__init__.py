"""The sidecar's client, shared by both plugins. It needs only httpx.

It lives in the AstrBot plugin's folder because AstrBot installs a plugin as one self-contained folder. The
NoneBot2 wheel ships it as a top-level package, so its own imports are relative.
"""

from .guidance import Guidance
from .settings import Settings, SettingsError
from .sidecar import Sidecar, Turn

__all__ = ["Guidance", "Settings", "SettingsError", "Sidecar", "Turn"]
