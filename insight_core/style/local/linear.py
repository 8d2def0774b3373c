"""A linear classifier over hashed features."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

_STEP = 1 / 20  # the weight that one stored unit stands for


def stable_hash(feature: str) -> int:
    return crc32(feature.encode(errors="replace"))


def bucket_indices(features: Iterable[str], buckets: int) -> list[int]:
    return [stable_hash(feature) % buckets for feature in features]


@dataclass(frozen=True, slots=True)
class LinearModel:
    table: NDArray[np.int8]  # a row per bucket, a column per class

    @classmethod
    def rounded(cls, weights: NDArray[np.float64]) -> Self:
        return cls(np.clip(np.rint(weights / _STEP), -127, 127).astype(np.int8))

    def probabilities(self, features: Iterable[str]) -> list[float]:
        scores = self.table.take(bucket_indices(features, len(self.table)), axis=0).sum(axis=0)
        odds = np.exp((scores - scores.max()) * _STEP)
        shares: list[float] = (odds / odds.sum()).tolist()
        return shares
