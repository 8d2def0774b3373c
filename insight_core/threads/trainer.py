"""Gradient descent for a Network. Both the shipped weights and tuning come from here."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from insight_core.threads.arrays import Flags, Floats, Ints
from insight_core.threads.network import Choices, Network, softmax

_MOMENTUM, _SCALE_MOMENTUM = 0.9, 0.99


@dataclass(frozen=True, slots=True)
class Examples:
    """A message opens a topic with probability `opens`, or else answers any one of its `parents`."""

    choices: Choices
    parents: Flags  # (message, choice)
    opens: Floats  # (message,)

    def __len__(self) -> int:
        return len(self.opens)

    def __getitem__(self, rows: Ints | Flags | slice) -> "Examples":
        choices = Choices(self.choices.shared[rows], self.choices.each[rows], self.choices.allowed[rows])
        return Examples(choices, self.parents[rows], self.opens[rows])

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        choices = Choices(
            np.concatenate([part.choices.shared for part in parts]),
            np.concatenate([part.choices.each for part in parts]),
            np.concatenate([part.choices.allowed for part in parts]),
        )
        parents = np.concatenate([part.parents for part in parts])
        return cls(choices, parents, np.concatenate([part.opens for part in parts]))

    def learnable(self) -> "Examples":
        """Without the replies whose parent is not among their choices."""
        return self[self.parents.any(axis=1) | (self.opens == 1)]


@dataclass(frozen=True, slots=True)
class Schedule:
    epochs: int
    learning_rate: float
    batch_size: int = 128
    weight_decay: float = 0.0


def fit(start: Network, examples: Examples, schedule: Schedule, rng: np.random.Generator) -> Network:
    """Train a copy of `start` by AdamW, at a rate that falls linearly to zero."""
    weights = {name: array.copy() for name, array in start.arrays().items()}
    network = Network(**weights)
    means = {name: np.zeros_like(array) for name, array in weights.items()}
    squares = {name: np.zeros_like(array) for name, array in weights.items()}
    batches = max(len(examples) // schedule.batch_size, 1)
    step = 0
    for _ in range(schedule.epochs):
        for rows in np.array_split(rng.permutation(len(examples)), batches):
            rate = schedule.learning_rate * (1 - step / (schedule.epochs * batches))
            step += 1
            correction = (1 - _SCALE_MOMENTUM**step) ** 0.5 / (1 - _MOMENTUM**step)
            for name, slope in gradient(network, examples[rows]).arrays().items():
                means[name] += (1 - _MOMENTUM) * (slope - means[name])
                squares[name] += (1 - _SCALE_MOMENTUM) * (slope * slope - squares[name])
                weights[name] *= 1 - rate * schedule.weight_decay
                weights[name] -= rate * correction * means[name] / (np.sqrt(squares[name]) + 1e-8)
    return network


def gradient(network: Network, batch: Examples) -> Network:
    """The mean cross-entropy's slope along each weight."""
    seen = network.activate(batch.choices)
    # Where several parents would do, the network's own preference among them is the target.
    targets = softmax(np.where(batch.parents, seen.scores, np.float32(-1e9))) * (1 - batch.opens[:, None])
    targets[:, 0] = batch.opens
    errors = (softmax(seen.scores) - targets) / np.float32(len(batch))

    # Most choices are plainly wrong and already known to be, so leaving them out costs nothing.
    message, choice = np.nonzero(np.abs(errors) > 1e-3 / len(batch))
    first, second, error = seen.first[message, choice], seen.second[message, choice], errors[message, choice]
    second_error = error[:, None] * network.score_weights * (second > 0)
    first_error = second_error @ network.second_weights.T * (first > 0)
    return Network(
        shared_weights=batch.choices.shared[message].T @ first_error,
        each_weights=batch.choices.each[message, choice].T @ first_error,
        first_bias=first_error.sum(axis=0),
        second_weights=first.T @ second_error,
        second_bias=second_error.sum(axis=0),
        score_weights=error @ second,
    )
