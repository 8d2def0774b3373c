"""Telling whether one message repeats part of another."""

import re
from collections.abc import Iterable

from insight_core.base.text import PLACEHOLDER, SEPARATORS, fold, tokens

_RUN = 3  # characters of Chinese, or words
_TELLING = re.compile(r"\d{4,}|[a-z]{8,}")  # alone, it may be all that mattered


def marks_of(text: str) -> set[int]:
    """What a repeat of any part of it would hold. They are hashes, so keeping them keeps no words."""
    parts = _tokens(text)
    telling = {hash((part,)) for part in parts if _TELLING.fullmatch(part)}
    is_one_character = sum(map(len, parts)) < 2  # any line might hold it
    return set() if is_one_character else _runs(parts, [min(_RUN, len(parts))]) | telling


def runs_in(text: str) -> set[int]:
    """Every mark that it could share with another message."""
    return _runs(_tokens(text), range(1, _RUN + 1))


def _runs(parts: list[str], lengths: Iterable[int]) -> set[int]:
    return {hash(tuple(parts[at : at + size])) for size in lengths for at in range(len(parts) - size + 1)}


def _tokens(text: str) -> list[str]:
    return tokens(SEPARATORS.sub(" ", fold(PLACEHOLDER.sub(" ", text))))
