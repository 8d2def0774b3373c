"""Evident quarrels and grief, which the bot stays out of. docs/mood.md has the figures."""

from insight_core.attention.mood.judging import Mood, heavy_mood

__all__ = ["Mood", "heavy_mood"]
