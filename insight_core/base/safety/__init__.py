"""The one filter that learned text passes before a prompt, and outgoing text before a chat."""

from insight_core.base.safety.filter import SafetyFilter
from insight_core.base.safety.rules import Hazard

__all__ = ["Hazard", "SafetyFilter"]
