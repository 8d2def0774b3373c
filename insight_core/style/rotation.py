"""Taking turns, so that each example is shown before any is shown again."""

from array import array
from collections.abc import Iterable, Iterator


class Rotation:
    def __init__(self, numbers: Iterable[int]) -> None:
        self._numbers = array("I", numbers)
        self._position: int | None = None

    def __len__(self) -> int:
        return len(self._numbers)

    def lap(self, seed: int) -> Iterator[int]:
        """Once round, from where the last lap was left. `seed` says where the very first one begins."""
        start = seed if self._position is None else self._position
        for position in range(start, start + len(self)):
            self._position = (position + 1) % len(self)
            yield self._numbers[position % len(self)]
