"""Give each message its likeliest parent, in bulk or as it arrives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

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
    if start < 0:
        raise ValueError(f"start must not be negative, got {start}")
    shortlister = Shortlister(model.rarity, model.screen, history=messages[max(start - CONTEXT, 0) : start])
    guesses = _guess(model, shortlister.extend(messages, start))
    return [_prefer_quote(messages[position], guess) for position, guess in enumerate(guesses, start)]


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
        guesses = _guess(self._model, self._shortlister.extend(messages))
        return [_prefer_quote(message, guess) for message, guess in zip(messages, guesses, strict=True)]


def _guess(model: LinkModel, shortlists: Iterator[Shortlist]) -> Iterator[Link]:
    for shortlist in shortlists:
        probabilities = model.probabilities(shortlist.choices)
        for row, choice in enumerate(probabilities.argmax(axis=1).tolist()):
            yield Link(shortlist.seqs.item(row, choice) if choice else None, probabilities.item(row, choice))


def _prefer_quote(message: Message, guess: Link) -> Link:
    return guess if message.quoted_seq is None else Link(message.quoted_seq, 1.0)
