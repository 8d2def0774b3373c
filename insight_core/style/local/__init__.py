"""Labels pairs on the spot and for free, when no LLM is configured."""

from insight_core.style.local.labeller import LocalLabeller

__all__ = ["LocalLabeller"]
