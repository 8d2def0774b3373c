"""Give each message its likeliest parent, in bulk or as it arrives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from insight_core.base.messages.model import Message
from insight_core.threads.model import LinkModel
from insight_core.threads.shortlist import CONTEXT, Shortlist, Shortlister


@dataclass(frozen=True, slots=True)
class Link:
    parent_seq: int | None  # None opens a topic
    confidence: float  # the probability that this choice is right


def link_messages(model: LinkModel, messages: Sequence[Message], start: int = 0) -> list[Link]:
    """Link messages[start:], which are one chat in time order.

    A link depends on no later message, and on no more than CONTEXT earlier ones.
    """
    return list(iter_links(model, messages, start))


def iter_links(model: LinkModel, messages: Sequence[Message], start: int = 0) -> Iterator[Link]:
    """`link_messages` a block at a time, so that a caller finds each text's folded form still cached."""
    if start < 0:
        raise ValueError(f"start must not be negative, got {start}")
    shortlister = Shortlister(model.rarity, model.screen, history=messages[max(start - CONTEXT, 0) : start])
    return _links(model, shortlister.extend(messages, start), messages[start:])


class LiveLinker:
    """Links one chat's messages as they arrive, exactly as `link_messages` would."""

    def __init__(self, model: LinkModel, history: Sequence[Message] = ()) -> None:
        self._model = model
        self._shortlister = Shortlister(model.rarity, model.screen, history)

    def add(self, message: Message) -> Link:
        (link,) = self.extend([message])
        return link

    def extend(self, messages: Sequence[Message]) -> list[Link]:
        """Several at once cost far less each."""
        return list(_links(self._model, self._shortlister.extend(messages), messages))


def _links(model: LinkModel, shortlists: Iterator[Shortlist], messages: Sequence[Message]) -> Iterator[Link]:
    """A quote always wins, so the judges see only the other messages."""
    ahead = iter(messages)
    for shortlist in shortlists:
        quotes = [message.quoted_seq for message in islice(ahead, len(shortlist.seqs))]
        unquoted = np.flatnonzero([quote is None for quote in quotes])
        guesses = _guesses(model, shortlist if len(unquoted) == len(quotes) else shortlist[unquoted])
        yield from (next(guesses) if quote is None else Link(quote, 1.0) for quote in quotes)


def _guesses(model: LinkModel, shortlist: Shortlist) -> Iterator[Link]:
    probabilities = model.probabilities(shortlist.choices)
    for row, choice in enumerate(probabilities.argmax(axis=1).tolist()):
        yield Link(shortlist.seqs.item(row, choice) if choice else None, probabilities.item(row, choice))
