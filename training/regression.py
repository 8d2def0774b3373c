"""Softmax regression on hashed features, by Adagrad."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from insight_core.base.linear import LinearModel, bucket_indices

_BATCH = 128


@dataclass(frozen=True, slots=True)
class Case:
    features: list[str]
    answer: int
    weight: float = 1.0


def fit(
    cases: Sequence[Case], *, classes: int, buckets: int, epochs: int, rate: float, shrink: float, seed: int
) -> LinearModel:
    """Fit the weights. `shrink` is an L1 penalty, which zeroes what one stray case taught."""
    rows = [np.array(bucket_indices(case.features, buckets)) for case in cases]
    answers = np.array([case.answer for case in cases])
    importance = np.array([case.weight for case in cases])
    weights = np.zeros((buckets, classes))
    squares = np.full((buckets, classes), 0.5)
    rng = np.random.default_rng(seed)
    for _ in range(epochs):
        for batch in np.array_split(rng.permutation(len(cases)), max(1, len(cases) // _BATCH)):
            sizes = np.array([len(rows[case]) for case in batch])
            active = np.concatenate([rows[case] for case in batch])
            scores = np.add.reduceat(weights[active], np.cumsum(sizes) - sizes)
            errors = np.exp(scores - scores.max(axis=1, keepdims=True))
            errors /= errors.sum(axis=1, keepdims=True)
            errors[np.arange(len(batch)), answers[batch]] -= 1
            touched, slots = np.unique(active, return_inverse=True)
            gradient = np.zeros((len(touched), classes))
            np.add.at(gradient, slots, np.repeat(errors * importance[batch, None], sizes, axis=0))
            squares[touched] += gradient**2
            step = rate / np.sqrt(squares[touched])
            moved = weights[touched] - step * gradient
            weights[touched] = np.sign(moved) * np.maximum(np.abs(moved) - step * shrink, 0)
    return LinearModel.rounded(weights)
