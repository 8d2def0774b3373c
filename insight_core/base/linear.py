"""A linear classifier over hashed features."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from insight_core.base.text import stable_hashes

_STEP = 1 / 20  # the weight that one stored unit stands for


def bucket_indices(features: Iterable[str], buckets: int) -> list[int]:
    return [checksum % buckets for checksum in stable_hashes(features)]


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
