"""Array types, and the window that most arrays in this package are laid out over.

A message's *slots* are the choices that it has: slot 0 is the message itself, which stands for
"opens a topic", and slot d is the message d places before it.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Floats = NDArray[np.float32]
type Ints = NDArray[np.int64]
type Flags = NDArray[np.bool_]
type Numbers = NDArray[np.floating | np.integer | np.bool_]

WINDOW = 50  # holds the parent of 98.6% of the messages in a busy IRC channel
SLOTS = WINDOW + 1
DISTANCE = np.arange(SLOTS)
EARLIER = DISTANCE > 0


def slot_rows(count: int) -> Ints:
    """For `count` messages that follow WINDOW earlier ones, the row that each slot stands for."""
    return np.arange(WINDOW, WINDOW + count)[:, None] - DISTANCE


def as_features(columns: Sequence[ArrayLike]) -> Floats:
    """Stack columns of one shape along a new last axis."""
    return np.moveaxis(np.array(columns, dtype=np.float32), 0, -1)


def squash(counts: Numbers) -> Floats:
    """Put counts, lengths and durations on a scale where most fall between 0 and 2."""
    return np.log1p(counts, dtype=np.float32) * np.float32(0.5)
