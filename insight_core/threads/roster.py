"""Who a message calls by name, among the people who spoke lately."""

import re
from dataclasses import dataclass
from functools import lru_cache

from insight_core.base.text import SEPARATORS, fold, squeeze
from insight_core.threads.arrays import WINDOW

_PUNCTUATION = "@:,.;!?()<>'\"。、"
_CALL = re.compile(r"@([^\s:,]+)[\s:,]*|([!-~]+?)\s?[:,;>]+(?:\s+|$)")
_SHORTEST_PREFIX = 3


@dataclass(frozen=True, slots=True)
class Naming:
    user_ids: list[str]  # in the order in which they are named
    body: str  # the text without the name that it opens with
    leads: bool  # it opens by calling somebody, known or not


@dataclass(frozen=True, slots=True)
class _Seen:
    user_id: str
    position: int


class Roster:
    """The names of the last WINDOW messages' senders. The latest holder of a name owns it."""

    def __init__(self) -> None:
        self._names: dict[str, _Seen] = {}  # oldest first
        self._position = 0

    def add(self, user_id: str, sender_name: str) -> None:
        self._position += 1
        for name in _spellings(sender_name):
            self._names.pop(name, None)
            self._names[name] = _Seen(user_id, self._position)
        while self._names:
            oldest = next(iter(self._names))
            if self._names[oldest].position > self._position - WINDOW:
                break
            del self._names[oldest]

    def find(self, folded: str) -> Naming:
        names = self._names
        words = [word.strip(_PUNCTUATION) for word in folded.split()]
        named = [word for word in words if word in names]
        if not folded.isascii():  # Chinese puts no spaces around a name
            inside = [name for name in names if name in folded and not name.isascii()]
            named += sorted(inside, key=folded.index)
        user_ids = [names[name].user_id for name in named]

        text = folded.removeprefix("@")
        if opening := max((name for name in named if text.startswith(name)), key=len, default=""):
            body = text.removeprefix(opening).lstrip(" :,;>")
            return Naming([names[opening].user_id, *user_ids], body, leads=True)
        if call := _CALL.match(folded):
            if called := self._resembling(call.group(1) or call.group(2)):
                return Naming([called, *user_ids], folded[call.end() :], leads=True)
            if call.group(1) or ":" in call.group():
                return Naming(user_ids, folded, leads=True)
        return Naming(user_ids, folded, leads=False)

    def _resembling(self, typed: str) -> str | None:
        """People shorten names, and run them into the next word."""
        typed = squeeze(typed)
        if len(typed) >= _SHORTEST_PREFIX:
            for name in reversed(self._names):
                if name.startswith(typed) or (len(name) > _SHORTEST_PREFIX and typed.startswith(name)):
                    return self._names[name].user_id
        return None


@lru_cache(maxsize=4096)
def _spellings(sender_name: str) -> tuple[str, ...]:
    name = fold(sender_name).strip()
    first_part = next((part for part in SEPARATORS.split(name) if part), "")
    shortened = (squeeze(name), first_part)
    spellings = [name, *(short for short in shortened if len(short) > _SHORTEST_PREFIX)]
    return tuple(spelling for spelling in dict.fromkeys(spellings) if len(spelling) > 1)
