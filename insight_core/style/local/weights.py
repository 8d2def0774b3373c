"""The labeller's trained parts, stored as plain arrays."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from insight_core.base.linear import LinearModel
from insight_core.style.local.vocabulary import Vocabulary

SHIPPED_WEIGHTS = Path(__file__).with_name("weights.npz")


@dataclass(frozen=True, slots=True)
class Weights:
    acts: LinearModel
    relevance: LinearModel
    vocabulary: Vocabulary

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path, allow_pickle=False) as arrays:
            costs = zip(arrays["term_hashes"].tolist(), arrays["term_costs"].tolist(), strict=True)
            return cls(LinearModel(arrays["acts"]), LinearModel(arrays["relevance"]), Vocabulary(dict(costs)))

    def save(self, path: Path) -> None:
        hashes = sorted(self.vocabulary.costs)
        np.savez_compressed(
            path,
            acts=self.acts.table,
            relevance=self.relevance.table,
            term_hashes=np.array(hashes, dtype=np.uint32),
            term_costs=np.array([self.vocabulary.costs[term] for term in hashes]),
        )
