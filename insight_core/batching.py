"""Work in parts, so that no statement grows too long and no transaction holds up other writers."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


def in_parts(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """As `itertools.batched`, which Python 3.11 lacks."""
    remaining = iter(items)
    while part := list(islice(remaining, size)):
        yield part
