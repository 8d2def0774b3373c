"""Runs the built-in rules, the operator's blocklist and, on what members teach, the abuse check."""

import re
from collections.abc import Sequence
from functools import lru_cache

from insight_core.base.safety.abuse import is_abusive
from insight_core.base.safety.blocklist import Blocklist
from insight_core.base.safety.contacts import CONTACT_RULES
from insight_core.base.safety.machine_text import MACHINE_TEXT_RULES
from insight_core.base.safety.numbers import NUMBER_RULES
from insight_core.base.safety.obfuscation import unmask
from insight_core.base.safety.outgoing import hazard_to_send
from insight_core.base.safety.rules import Hazard
from insight_core.base.text import RECENT_TEXTS

_RULES = sorted(
    (*MACHINE_TEXT_RULES, *CONTACT_RULES, *NUMBER_RULES), key=lambda rule: list(Hazard).index(rule.hazard)
)
_ALL_CUES = frozenset().union(*(rule.cues for rule in _RULES))
_SIGNS = re.escape("".join(sorted(cue for cue in _ALL_CUES if len(cue) == 1)))
_CUE = re.compile(rf"[a-z{_SIGNS}](?:(?<=[a-z])[a-z]+)?")  # opening with a class lets a search skip the rest
_WIDE_GAP = re.compile(r"[^\S\n]+")


@lru_cache(RECENT_TEXTS)
def abuse_in(text: str) -> Hazard | None:
    return Hazard.ABUSE if is_abusive(unmask(text)) else None


class SafetyFilter:
    def __init__(self, blocklist: Sequence[str] = ()) -> None:
        self._blocklist = Blocklist(blocklist)
        self._recent_hazard = lru_cache(RECENT_TEXTS)(self._find_hazard)

    def hazard(self, text: str) -> Hazard | None:
        """Say why the text must not reach a prompt, or None if it may."""
        return self._recent_hazard(text)

    def learning_hazard(self, text: str) -> Hazard | None:
        """Say why the bot must not learn this from a member, or None if it may."""
        return self.hazard(text) or abuse_in(text)

    def outgoing_hazard(self, text: str, within: str = "") -> Hazard | None:
        """Say why the bot must not write this, as part of the reply `within`, or None if it may."""
        unmasked = _WIDE_GAP.sub(" ", unmask(text))
        if self._blocklist.found_in(unmasked):
            return Hazard.BLOCKED_WORD
        return hazard_to_send(unmasked, unmask(within or text))

    def hazard_among(self, text: str, kinds: frozenset[Hazard]) -> Hazard | None:
        """The first of these hazards that the text holds, or a blocked word, whatever else it holds."""
        return self.hazard(text) and self._find_hazard(text, kinds)

    def _find_hazard(self, text: str, kinds: frozenset[Hazard] = frozenset(Hazard)) -> Hazard | None:
        unmasked = unmask(text)
        if "  " in unmasked or not unmasked.isprintable():
            unmasked = _WIDE_GAP.sub(" ", unmasked)
        if cues := _ALL_CUES.intersection(_CUE.findall(unmasked)):
            for rule in _RULES:
                if not cues.isdisjoint(rule.cues) and rule.hazard in kinds and rule.finds(unmasked):
                    return rule.hazard
        return Hazard.BLOCKED_WORD if self._blocklist.found_in(unmasked) else None
