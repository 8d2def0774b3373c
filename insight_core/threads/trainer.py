"""Gradient descent for a Network. Both the shipped weights and tuning come from here."""

from collections.abc import Sequence
from dataclasses import dataclass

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

    def __getitem__(self, rows: Ints | Flags) -> Examples:
        return Examples(self.choices[rows], self.parents[rows], self.opens[rows])

    @staticmethod
    def join(parts: Sequence[Examples]) -> Examples:
        return Examples(
            Choices.join([part.choices for part in parts]),
            np.concatenate([part.parents for part in parts]),
            np.concatenate([part.opens for part in parts]),
        )

    def learnable(self) -> Examples:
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
            for name, slope in gradient(network, examples[rows]).items():
                means[name] += (1 - _MOMENTUM) * (slope - means[name])
                squares[name] += (1 - _SCALE_MOMENTUM) * (slope * slope - squares[name])
                weights[name] *= 1 - rate * schedule.weight_decay
                weights[name] -= rate * correction * means[name] / (np.sqrt(squares[name]) + 1e-8)
    return network


def gradient(network: Network, batch: Examples) -> dict[str, Floats]:
    """The mean cross-entropy's slope along each weight."""
    seen = network.activate(batch.choices)
    # Where several parents would do, the network's own preference among them is the target.
    targets = softmax(np.where(batch.parents, seen.scores, np.float32(-1e9))) * (1 - batch.opens[:, None])
    targets[:, 0] = batch.opens
    errors = (softmax(seen.scores) - targets) / np.float32(len(batch))

    first, second = _by_row(seen.first), _by_row(seen.second)
    second_errors = np.outer(errors, network.score_weights)
    second_errors *= second > 0
    first_errors = second_errors @ network.second_weights.T
    first_errors *= first > 0
    message_errors = first_errors.reshape(seen.first.shape).sum(axis=1)
    return {
        "shared_weights": batch.choices.shared.T @ message_errors,
        "each_weights": _by_row(batch.choices.each).T @ first_errors,
        "first_bias": message_errors.sum(axis=0),
        "second_weights": first.T @ second_errors,
        "second_bias": second_errors.sum(axis=0),
        "score_weights": errors.ravel() @ second,
    }


def _by_row(per_choice: Floats) -> Floats:
    return per_choice.reshape(-1, per_choice.shape[-1])
