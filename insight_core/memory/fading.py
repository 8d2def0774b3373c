"""How well an event is remembered. Strength is computed when read: decaying a stored one would compound."""

from enum import StrEnum

from insight_core.base.clock import DAY
from insight_core.base.settings.memory import MemorySettings
from insight_core.models.memories import Layer, Memory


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


def state_of(memory: Memory, now: float, settings: MemorySettings) -> str:
    if memory.closed_at is not None:
        return "closed" if memory.superseded_by is None else "superseded"
    if memory.layer is Layer.EVENT and not is_living(memory, now, settings):
        return "faded"
    return "pinned" if memory.pinned else "held"


def is_held(memory: Memory, now: float, settings: MemorySettings) -> bool:
    return state_of(memory, now, settings) in {"pinned", "held"}


def certainty(memory: Memory, now: float, settings: MemorySettings) -> Certainty:
    days = _age_in_days(memory, now)
    if memory.detail and days <= settings.clear_days:
        return Certainty.CLEAR
    return Certainty.ROUGH if days <= settings.rough_days else Certainty.VAGUE


def _age_in_days(memory: Memory, now: float) -> float:
    return max(0, now - memory.time) / DAY
