"""How familiar a word is outside the group."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, lru_cache
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from insight_core.base.text import stable_hash

SHIPPED_BACKGROUND = Path(__file__).with_name("background.npz")


class Familiarity(IntEnum):
    NEW = 0
    KNOWN = 1  # in a dictionary: it can trend, but is nobody's slang
    EVERYDAY = 2
    GLUE = 3  # the commonest words, as "的" and "the", which stick to anything


@dataclass(frozen=True, slots=True)
class Background:
    hashes: NDArray[np.uint32]  # in order
    levels: NDArray[np.uint8]

    @classmethod
    def of(cls, words: Mapping[str, Familiarity]) -> Self:
        levels = {stable_hash(word): words[word] for word in sorted(words, key=words.__getitem__)}
        hashes = sorted(levels)
        return cls(np.array(hashes, np.uint32), np.array([levels[each] for each in hashes], np.uint8))

    def save(self, path: Path) -> None:
        np.savez_compressed(path, steps=np.diff(self.hashes, prepend=np.uint32(0)), levels=self.levels)

    def familiarity(self, word: str) -> Familiarity:
        checksum = np.uint32(stable_hash(word))
        place = min(int(self.hashes.searchsorted(checksum)), len(self.hashes) - 1)
        return Familiarity(int(self.levels[place])) if self.hashes[place] == checksum else Familiarity.NEW


@cache
def _shipped() -> Background:
    with np.load(SHIPPED_BACKGROUND, allow_pickle=False) as arrays:
        return Background(arrays["steps"].cumsum(dtype=np.uint32), arrays["levels"])


@lru_cache(16_384)
def familiarity(word: str) -> Familiarity:
    return _shipped().familiarity(word)
