"""Many small values in one block of memory."""

from array import array
from collections.abc import Callable, Iterable
from itertools import accumulate


class Packed[T]:
    """Values kept as JSON, in a fraction of the memory that objects take, and parsed when asked for."""

    def __init__(self, documents: Iterable[bytes], parse: Callable[[bytes], T]) -> None:
        parts = list(documents)
        self._content = b"".join(parts)
        self._starts = array("I", accumulate(map(len, parts), initial=0))
        self._parse = parse

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, index: int) -> T:
        return self._parse(self._content[self._starts[index] : self._starts[index + 1]])
