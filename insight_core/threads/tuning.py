"""Adapt the judges to a deployment's own quotes.

Every quoted message is a reply, so quotes alone would teach that nothing opens a topic. Unquoted
messages therefore train beside them as *anchors*, each held to the base model's probability that
it opens one. That probability then falls only for the kinds of message that people do quote with.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from insight_core.messages.model import Message, Speaker
from insight_core.threads.arrays import Flags
from insight_core.threads.model import LinkModel
from insight_core.threads.quote_sample import Stretch, sample_stretches
from insight_core.threads.shortlist import Shortlister
from insight_core.threads.trainer import Examples, Schedule, fit

_FEWEST_TRAINING_QUOTES = 100
_FEWEST_HELD_OUT_QUOTES = 30
_ANCHORS_PER_QUOTE = 1.0
_SCHEDULE = Schedule(epochs=4, learning_rate=5e-4, batch_size=32)


@dataclass(frozen=True, slots=True)
class Tuning:
    """Accuracies are shares of the held-out quotes, and None where nothing was measured."""

    model: LinkModel  # the weights to use from now on: the tuned ones only if adopted
    adopted: bool
    reason: str
    training_quotes: int
    held_out_quotes: int
    previous_message_accuracy: float | None
    shipped_accuracy: float | None
    current_accuracy: float | None
    tuned_accuracy: float | None


def tune(
    base: LinkModel, chats: Iterable[Sequence[Message]], *, current: LinkModel | None = None, seed: int = 0
) -> Tuning:
    """Train `base` on each chat's earlier quotes; adopt the result if it does best on the later ones."""
    rng = np.random.default_rng(seed)
    incumbent = current or base
    stretches = sample_stretches(chats, rng)
    earlier = [stretch for stretch in stretches if not stretch.held_out]
    later = [stretch for stretch in stretches if stretch.held_out]
    outcome = Tuning(
        model=incumbent,
        adopted=False,
        reason="too few quotes",
        training_quotes=sum(len(stretch.quotes) for stretch in earlier),
        held_out_quotes=sum(len(stretch.quotes) for stretch in later),
        previous_message_accuracy=None,
        shipped_accuracy=None,
        current_accuracy=None,
        tuned_accuracy=None,
    )
    if not later:
        return outcome

    exam = _exam(base, later)
    current_accuracy = _accuracy(
        incumbent, exam if _screen_alike(base, incumbent) else _exam(incumbent, later)
    )
    outcome = replace(
        outcome,
        previous_message_accuracy=_previous_message_accuracy(later),
        shipped_accuracy=_accuracy(base, exam),
        current_accuracy=current_accuracy,
    )
    if outcome.training_quotes < _FEWEST_TRAINING_QUOTES or outcome.held_out_quotes < _FEWEST_HELD_OUT_QUOTES:
        return outcome

    lessons = Examples.join([_lessons(base, stretch, rng) for stretch in earlier])
    if len(lessons) < _FEWEST_TRAINING_QUOTES:
        return replace(outcome, reason="too few quotes of recent messages")
    tuned = replace(base, judges=tuple(fit(judge, lessons, _SCHEDULE, rng) for judge in base.judges))
    tuned_accuracy = _accuracy(tuned, exam)
    outcome = replace(outcome, tuned_accuracy=tuned_accuracy)
    if tuned_accuracy <= current_accuracy:
        return replace(outcome, reason="no better on the later quotes")
    return replace(outcome, model=tuned, adopted=True, reason="better on the later quotes")


def _examples(model: LinkModel, stretch: Stretch) -> Examples:
    """Every message of the stretch: quoted ones as replies to their parent, the rest as anchors."""
    shortlister = Shortlister(model.rarity, model.screen, stretch.history)
    parts, position = [], 0
    for shortlist in shortlister.extend(stretch.messages):
        parents = shortlist.choices.allowed.copy()
        opens = model.probabilities(shortlist.choices)[:, 0]
        for row in range(len(opens)):
            if (quoted_seq := stretch.quotes.get(position + row)) is not None:
                parents[row] &= shortlist.seqs[row] == quoted_seq
                opens[row] = 0
        parents[:, 0] = False
        parts.append(Examples(shortlist.choices, parents, opens))
        position += len(opens)
    return Examples.join(parts)


def _quoted(stretch: Stretch) -> Flags:
    return np.array([position in stretch.quotes for position in range(len(stretch.messages))])


def _lessons(base: LinkModel, stretch: Stretch, rng: np.random.Generator) -> Examples:
    quoted = _quoted(stretch)
    anchors = rng.permutation(np.flatnonzero(~quoted))[: round(_ANCHORS_PER_QUOTE * quoted.sum())]
    return _examples(base, stretch)[np.concatenate([np.flatnonzero(quoted), anchors])].learnable()


def _exam(model: LinkModel, stretches: list[Stretch]) -> Examples:
    return Examples.join([_examples(model, stretch)[_quoted(stretch)] for stretch in stretches])


def _accuracy(model: LinkModel, exam: Examples) -> float:
    chosen = model.probabilities(exam.choices).argmax(axis=1)
    return float(exam.parents[np.arange(len(exam)), chosen].mean())


def _screen_alike(one: LinkModel, other: LinkModel) -> bool:
    """Tuning leaves the first stage alone, so this is false only after an upgrade."""
    return replace(one, judges=()).version == replace(other, judges=()).version


def _previous_message_accuracy(stretches: list[Stretch]) -> float:
    hits = []
    for stretch in stretches:
        previous = None
        for position, message in enumerate([*stretch.history, *stretch.messages], -len(stretch.history)):
            if position in stretch.quotes:
                hits.append(stretch.quotes[position] == previous)
            if message.speaker is not Speaker.NOBODY:
                previous = message.seq
    return sum(hits) / len(hits)
