"""Undo the ways of writing a word so that a person reads it and a filter does not."""

import re
import unicodedata
from functools import lru_cache

from insight_core.base.text import RECENT_TEXTS, fold

# Zero-width and direction marks, fillers, variation selectors, tags and combining accents.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f\u00ad\u0300-\u036f\u061c\u115f\u1160\u180b-\u180e\u200b-\u200f\u202a-\u202e"
    "\u2060-\u206f\u20d0-\u20ff\u3164\ud800-\udfff\ufe00-\ufe0f\ufeff\uffa0\U000e0000-\U000e01ef]"
)
_LOOKALIKES = dict(zip("аеіјорсѕухοιν", "aeijopcsyxoiv", strict=True))  # Cyrillic and Greek
_LOOKALIKE = re.compile(f"[{''.join(_LOOKALIKES)}]")


@lru_cache(RECENT_TEXTS)
def unmask(text: str) -> str:
    """Fold width, case, script, accents and look-alike letters, and drop what cannot be seen."""
    if text.isascii() and text.isprintable():
        return text.lower()
    visible = _INVISIBLE.sub("", unicodedata.normalize("NFKD", text))
    return _LOOKALIKE.sub(lambda letter: _LOOKALIKES[letter.group()], fold(visible))
