"""A small network that shares one unit of probability among a message's choices."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from insight_core.threads.arrays import Flags, Floats, Ints


@dataclass(frozen=True, slots=True)
class Choices:
    """What some messages choose among. Choice 0 is always "opens a topic"."""

    shared: Floats  # (message, feature)
    each: Floats  # (message, choice, feature)
    allowed: Flags  # (message, choice)

    def __getitem__(self, rows: Ints | Flags) -> Choices:
        return Choices(self.shared[rows], self.each[rows], self.allowed[rows])

    @staticmethod
    def join(parts: Sequence[Choices]) -> Choices:
        return Choices(
            np.concatenate([part.shared for part in parts]),
            np.concatenate([part.each for part in parts]),
            np.concatenate([part.allowed for part in parts]),
        )


@dataclass(frozen=True, slots=True)
class Activations:
    first: Floats
    second: Floats
    scores: Floats


@dataclass(frozen=True, slots=True, eq=False)
class Network:
    """Two hidden layers score each choice."""

    shared_weights: Floats
    each_weights: Floats
    first_bias: Floats
    second_weights: Floats
    second_bias: Floats
    score_weights: Floats

    @classmethod
    def untrained(cls, choices: Choices, width: int, rng: np.random.Generator) -> Self:
        def weights(*shape: int, inputs: int) -> Floats:
            return rng.normal(0, inputs**-0.5, shape).astype(np.float32)

        shared, each = choices.shared.shape[-1], choices.each.shape[-1]
        return cls(
            shared_weights=weights(shared, width, inputs=shared + each),
            each_weights=weights(each, width, inputs=shared + each),
            first_bias=np.zeros(width, np.float32),
            second_weights=weights(width, width // 2, inputs=width // 2),
            second_bias=np.zeros(width // 2, np.float32),
            score_weights=weights(width // 2, inputs=width),
        )

    def arrays(self) -> dict[str, Floats]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def activate(self, choices: Choices) -> Activations:
        # One product per message, so that a result never depends on the size of the batch.
        first = choices.each @ self.each_weights
        first += choices.shared[:, None, :] @ self.shared_weights + self.first_bias
        np.maximum(first, 0, out=first)
        second = first @ self.second_weights
        second += self.second_bias
        np.maximum(second, 0, out=second)
        scores = np.where(choices.allowed, second @ self.score_weights, np.float32(-np.inf))
        return Activations(first, second, scores)

    def probabilities(self, choices: Choices) -> Floats:
        return softmax(self.activate(choices).scores)


def softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))
