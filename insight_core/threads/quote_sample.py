"""A bounded sample of a deployment's quotes, with enough of the chat around them to link them."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from insight_core.base.messages.model import Message, Speaker
from insight_core.threads.quotes import hide_quotes
from insight_core.threads.shortlist import CONTEXT

_HELD_OUT_SHARE = 0.25
_STRETCH_LENGTH = 400
_MOST_MESSAGES = 50_000  # history included; this bounds the time
_MOST_QUOTES = 4_000  # this bounds the memory


@dataclass(frozen=True, slots=True)
class Stretch:
    """Consecutive messages of one chat, with their quotes hidden."""

    history: Sequence[Message]
    messages: Sequence[Message]
    quotes: dict[int, int]  # position in `messages` -> the seq that it quoted
    held_out: bool  # from the later part of its chat

    @property
    def size(self) -> int:
        return len(self.history) + len(self.messages)


def sample_stretches(chats: Iterable[Sequence[Message]], rng: np.random.Generator) -> list[Stretch]:
    """Reservoir-sample the stretches of all chats, favouring those that hold many quotes."""
    reservoir: list[tuple[float, int, Stretch]] = []
    messages = quotes = 0
    for arrival, stretch in enumerate(stretch for chat in chats for stretch in _stretches(chat)):
        priority = rng.random() ** (1 / len(stretch.quotes))
        heapq.heappush(reservoir, (priority, arrival, stretch))
        messages += stretch.size
        quotes += len(stretch.quotes)
        while messages > _MOST_MESSAGES or quotes > _MOST_QUOTES:
            _, _, dropped = heapq.heappop(reservoir)
            messages -= dropped.size
            quotes -= len(dropped.quotes)
    return [stretch for _, _, stretch in reservoir]


def _stretches(chat: Sequence[Message]) -> Iterator[Stretch]:
    # A bot quotes by rule, and says nothing about how people answer.
    quotes = {
        position: message.quoted_seq
        for position, message in enumerate(chat)
        if message.quoted_seq is not None and message.speaker is Speaker.HUMAN
    }
    if not quotes:
        return
    hidden = hide_quotes(chat)
    positions = list(quotes)
    split = positions[int(len(positions) * (1 - _HELD_OUT_SHARE))]
    # Pieces are counted from the split, so that none straddles it.
    for piece, members in groupby(positions, key=lambda position: (position - split) // _STRETCH_LENGTH):
        quoting = list(members)
        start = max(split + piece * _STRETCH_LENGTH, 0)
        yield Stretch(
            history=hidden[max(start - CONTEXT, 0) : start],
            messages=hidden[start : quoting[-1] + 1],
            quotes={position - start: quotes[position] for position in quoting},
            held_out=piece >= 0,
        )
