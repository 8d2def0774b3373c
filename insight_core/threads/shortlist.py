"""The first of the two stages: screen every slot cheaply, and describe the best few in full."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from insight_core.base.messages.model import Message
from insight_core.threads.arrays import SLOTS, WINDOW, Flags, Floats, Ints, slot_rows
from insight_core.threads.network import Choices, Network
from insight_core.threads.pair_features import PairFeatures, describe_pairs
from insight_core.threads.reading import BLANK, Reader
from insight_core.threads.thread_features import describe_threads

# A link uses the screen's beliefs about its window, each of which uses the readings of a window,
# each of which uses the names of a window.
CONTEXT = 3 * WINDOW
SHORTLIST = 12  # choices per message, "opens a topic" included
_BLOCK = 96  # messages described at once: enough to spread NumPy's overhead, and still in cache


@dataclass(frozen=True, slots=True)
class Shortlist:
    choices: Choices
    seqs: Ints  # (message, choice)
    mine: Flags  # (message, choice): an earlier message by the same sender

    def __getitem__(self, rows: Ints) -> Shortlist:
        return Shortlist(self.choices[rows], self.seqs[rows], self.mine[rows])

    @staticmethod
    def join(parts: Sequence[Shortlist]) -> Shortlist:
        return Shortlist(
            Choices.join([part.choices for part in parts]),
            np.concatenate([part.seqs for part in parts]),
            np.concatenate([part.mine for part in parts]),
        )


def screen_choices(features: PairFeatures) -> Choices:
    shared = np.concatenate([features.situation, features.traits[WINDOW:]], axis=1)
    return Choices(shared, features.pairs, features.allowed)


class Shortlister:
    """Follows one chat, and remembers no more than its last WINDOW messages."""

    def __init__(self, rarity: Floats, screen: Network, history: Sequence[Message] = ()) -> None:
        self._rarity = rarity
        self._screen = screen
        self._reader = Reader()
        distant = [self._reader.read(message) for message in history[-CONTEXT:-WINDOW]]
        self._readings = ([BLANK] * WINDOW + distant)[-WINDOW:]
        self._beliefs: Floats = np.zeros((WINDOW, SLOTS), np.float32)
        if history:
            self._advance(history[-WINDOW:])

    def extend(self, messages: Sequence[Message], start: int = 0) -> Iterator[Shortlist]:
        """Shortlists for messages[start:], a block at a time."""
        for first in range(start, len(messages), _BLOCK):
            yield self._advance(messages[first : first + _BLOCK])

    def _advance(self, messages: Sequence[Message]) -> Shortlist:
        readings = self._readings + [self._reader.read(message) for message in messages]
        features = describe_pairs(readings, self._rarity)
        screened = screen_choices(features)
        belief = self._screen.probabilities(screened)
        rows = slot_rows(len(messages))
        seqs = np.array([reading.seq for reading in readings])[rows]
        for row, message in enumerate(messages):
            if message.quoted_seq is not None:
                belief[row] = seqs[row] == message.quoted_seq
        beliefs = np.concatenate([self._beliefs, belief])
        self._readings, self._beliefs = readings[-WINDOW:], beliefs[-WINDOW:]

        priority = np.where(features.allowed, belief, -1)
        priority[:, :2] = np.inf  # opening a topic and the previous message are always in the running
        distances = np.argsort(-priority, axis=1, kind="stable")[:, :SHORTLIST]
        kept = np.arange(len(messages))[:, None], distances
        each = [
            features.pairs[kept],
            features.traits[rows[kept]],
            describe_threads(features, beliefs, distances),
        ]
        shared = np.concatenate([screened.shared, belief[:, :1], belief.max(axis=1, keepdims=True)], axis=1)
        choices = Choices(shared, np.concatenate(each, axis=2), features.allowed[kept])
        return Shortlist(choices, seqs[kept], features.mine[kept])
