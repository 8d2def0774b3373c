"""Finding the events that a message is about. See docs/recall.md."""

from insight_core.memory.recall.recaller import Recaller

__all__ = ["Recaller"]
