"""What learned text must not bring into a prompt and, by narrower rules, what the bot must not send."""

from functools import lru_cache

from insight_core.base.safety.filter import SafetyFilter, abuse_in
from insight_core.base.safety.rules import Hazard

__all__ = ["Hazard", "SafetyFilter", "abuse_in", "safety_filter"]

safety_filter = lru_cache(maxsize=64)(SafetyFilter)  # one for each blocklist
