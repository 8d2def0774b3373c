"""The operator's own forbidden words."""

import re
from collections.abc import Sequence

from insight_core.base.safety.obfuscation import unmask
from insight_core.base.text import squeeze

_GAP = r"[\W_]*+"
_SPACED_LETTER = "[a-z\u0400-\u04ff]"  # scripts that put spaces between words


class Blocklist:
    """Finds a word whatever separates its characters, but not "ass" in "class" or "as soon"."""

    def __init__(self, words: Sequence[str]) -> None:
        # An entry with no letters, such as an emoji, is matched as it stands.
        spellings = {squeeze(word) or word.strip() for word in map(unmask, words)} - {""}
        self._patterns = {spelling: _loose_pattern(spelling) for spelling in spellings}

    def found_in(self, unmasked: str) -> bool:
        if not self._patterns:
            return False
        squeezed = squeeze(unmasked)
        return any(
            (spelling in squeezed or spelling in unmasked) and pattern.search(unmasked)
            for spelling, pattern in self._patterns.items()
        )


def _loose_pattern(spelling: str) -> re.Pattern[str]:
    if not spelling.isalnum():
        return re.compile(re.escape(spelling))
    opening = f"(?<!{_SPACED_LETTER})" if re.match(_SPACED_LETTER, spelling[0]) else ""
    closing = f"(?!{_SPACED_LETTER})" if re.match(_SPACED_LETTER, spelling[-1]) else ""
    return re.compile(opening + _GAP.join(spelling) + closing)
