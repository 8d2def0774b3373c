"""Recognizing an erased member's name without keeping it."""

from collections import defaultdict
from collections.abc import Iterable
from hashlib import blake2b
from typing import NamedTuple

from insight_core.base.messages.names import names_a_member
from insight_core.base.text import fold, one_line, stands_in

_LONGEST_NAME = 64


class NameDigest(NamedTuple):
    digest: str
    key: str
    length: int


def name_digests(names: Iterable[str], key: str) -> set[NameDigest]:
    """Of those names by which a present member would be recognized. The others are taken for words."""
    folded = {fold(one_line(name)) for name in names}
    return {
        NameDigest(_digest(name, key), key, len(name))
        for name in folded
        if len(name) <= _LONGEST_NAME and names_a_member(name, {name})
    }


class ErasedNames:
    def __init__(self, names: Iterable[NameDigest] = ()) -> None:
        self._digests: defaultdict[tuple[str, int], set[str]] = defaultdict(set)
        for name in names:
            self._digests[name.key, name.length].add(name.digest)

    def named_in(self, *texts: str) -> bool:
        return bool(self._digests) and any(self._named_in(fold(one_line(text))) for text in texts)

    def _named_in(self, folded: str) -> bool:
        return any(
            _digest(span := folded[start : start + length], key) in digests and stands_in(span, folded)
            for (key, length), digests in self._digests.items()
            for start in range(len(folded) - length + 1)
        )


NO_ERASED_NAMES = ErasedNames()


def _digest(name: str, key: str) -> str:
    return blake2b(name.encode(errors="replace"), key=key.encode(), digest_size=8).hexdigest()
