"""Runs the built-in rules, then the operator's blocklist."""

import re
from collections.abc import Sequence
from functools import lru_cache

from insight_core.base.safety.blocklist import Blocklist
from insight_core.base.safety.contacts import CONTACT_RULES
from insight_core.base.safety.machine_text import MACHINE_TEXT_RULES
from insight_core.base.safety.numbers import NUMBER_RULES
from insight_core.base.safety.obfuscation import unmask
from insight_core.base.safety.rules import Hazard
from insight_core.base.text import RECENT_TEXTS

_RULES = sorted(
    (*MACHINE_TEXT_RULES, *CONTACT_RULES, *NUMBER_RULES), key=lambda rule: list(Hazard).index(rule.hazard)
)
_ALL_CUES = frozenset().union(*(rule.cues for rule in _RULES))
_CUE = re.compile(r"[a-z]+|\S")
_WIDE_GAP = re.compile(r"[^\S\n]+")


class SafetyFilter:
    def __init__(self, blocklist: Sequence[str] = ()) -> None:
        self._blocklist = Blocklist(blocklist)
        self._recent_hazard = lru_cache(RECENT_TEXTS)(self._find_hazard)

    def hazard(self, text: str) -> Hazard | None:
        """Say why the text must not reach a prompt or a chat, or None if it may."""
        return self._recent_hazard(text)

    def finds(self, text: str, kinds: frozenset[Hazard]) -> bool:
        """Whether the text holds any of these hazards, or a blocked word, whatever else it holds."""
        return self.hazard(text) is not None and self._find_hazard(text, kinds) is not None

    def _find_hazard(self, text: str, kinds: frozenset[Hazard] = frozenset(Hazard)) -> Hazard | None:
        unmasked = unmask(text)
        if "  " in unmasked or not unmasked.isprintable():
            unmasked = _WIDE_GAP.sub(" ", unmasked)
        if cues := _ALL_CUES.intersection(_CUE.findall(unmasked)):
            for rule in _RULES:
                if not cues.isdisjoint(rule.cues) and rule.hazard in kinds and rule.finds(unmasked):
                    return rule.hazard
        return Hazard.BLOCKED_WORD if self._blocklist.found_in(unmasked) else None
