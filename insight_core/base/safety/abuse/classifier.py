"""A linear model of offensive Chinese, over characters and pairs of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from itertools import repeat
from pathlib import Path
from typing import Self

import numpy as np

from insight_core.base.safety.abuse.words import without_own_troubles
from insight_core.base.text import PLACEHOLDER, bigrams, chinese_runs

SHIPPED_WEIGHTS = Path(__file__).with_name("weights.npz")
_SHORT_LINE = 24  # characters


def abuse_features(unmasked: str) -> set[str]:
    return _grams("".join(_clauses(unmasked)))


def _clauses(unmasked: str) -> list[str]:
    """Only Chinese characters count, so nothing that is put between them hides a word."""
    return chinese_runs(PLACEHOLDER.sub("", without_own_troubles(unmasked)))


def _grams(characters: str) -> set[str]:
    return {*characters, *bigrams(characters)}


@dataclass(frozen=True, slots=True)
class AbuseClassifier:
    weights: Mapping[str, int]  # by feature, since hashing each would double the cost of a message
    threshold: int

    @classmethod
    @cache
    def shipped(cls) -> Self:
        with np.load(SHIPPED_WEIGHTS, allow_pickle=False) as arrays:
            weights = dict(zip(arrays["features"].tolist(), arrays["weights"].tolist(), strict=True))
            return cls(weights, int(arrays["threshold"]))

    def save(self, path: Path) -> None:
        features, weights = zip(*sorted(self.weights.items()), strict=True)
        np.savez_compressed(
            path, features=features, weights=np.array(weights, np.int16), threshold=self.threshold
        )

    def score(self, unmasked: str) -> int:
        """In a short line each clause counts alone as well, so that a kind one cannot outvote the rest."""
        clauses = _clauses(unmasked)
        whole = self._weigh("".join(clauses))
        is_split = len(clauses) > 1 and len(unmasked) <= _SHORT_LINE
        return max(whole, *map(self._weigh, clauses)) if is_split else whole

    def flags(self, unmasked: str) -> bool:
        return not unmasked.isascii() and self.score(unmasked) > self.threshold

    def _weigh(self, characters: str) -> int:
        return sum(map(self.weights.get, _grams(characters), repeat(0)))
