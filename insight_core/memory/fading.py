"""How well an event is remembered. Strength is computed when read: decaying a stored one would compound."""

from enum import StrEnum

from insight_core.base.clock import DAY
from insight_core.base.settings.memory import MemorySettings
from insight_core.models.memories import Memory


class Certainty(StrEnum):
    """A word, since a model makes nothing of a score."""

    CLEAR = "记得清"
    ROUGH = "大概记得"
    VAGUE = "只记得有这回事"


def strength(memory: Memory, now: float, settings: MemorySettings) -> float:
    if memory.pinned:
        return 1.0
    slowing = 1 + settings.affect_weight * abs(memory.affect)
    return float(settings.daily_retention ** (_age_in_days(memory, now) / slowing))


def is_living(memory: Memory, now: float, settings: MemorySettings) -> bool:
    return memory.closed_at is None and strength(memory, now, settings) >= settings.min_strength


def certainty(memory: Memory, now: float, settings: MemorySettings) -> Certainty:
    days = _age_in_days(memory, now)
    if memory.detail and days <= settings.clear_days:
        return Certainty.CLEAR
    return Certainty.ROUGH if days <= settings.rough_days else Certainty.VAGUE


def _age_in_days(memory: Memory, now: float) -> float:
    return max(0, now - memory.time) / DAY
