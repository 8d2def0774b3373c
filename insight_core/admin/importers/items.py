"""What a reader yields."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from insight_core.base.errors import InputError
from insight_core.base.messages.events import RecallEvent
from insight_core.base.messages.model import RawMessage


@dataclass(frozen=True, slots=True)
class BadLine:
    number: int
    cause: str
    unit: str = "line"  # what `number` counts


@dataclass(frozen=True, slots=True)
class Unwanted:
    """A sound record that is not to be stored."""

    reason: str


Item = RawMessage | RecallEvent | Unwanted | BadLine


def read_each[T, Read](
    records: Iterable[tuple[int, T] | BadLine], read: Callable[[T], Iterable[Read]], unit: str = "line"
) -> Iterator[Read | BadLine]:
    """A record that `read` refuses costs only itself."""
    for entry in records:
        if isinstance(entry, BadLine):
            yield BadLine(entry.number, entry.cause, unit)
            continue
        number, record = entry
        try:
            yield from read(record)
        except InputError as error:
            yield BadLine(number, str(error), unit)
