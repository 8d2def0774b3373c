"""Adapt the judges to a deployment's own quotes.

Every quoted message is a reply, nearly always to somebody else, so quotes alone would teach that
nobody opens a topic or goes on from their own message. Unquoted messages therefore train beside
them as *anchors*, each held to the base model's probability of doing either. Those probabilities
then fall only for the kinds of message that people do quote with.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from insight_core.base.messages.model import Message, Speaker
from insight_core.threads.model import LinkModel
from insight_core.threads.quote_sample import Stretch, sample_stretches
from insight_core.threads.shortlist import Shortlist, Shortlister
from insight_core.threads.trainer import Examples, Schedule, fit

_FEWEST_TRAINING_QUOTES = 100
_FEWEST_HELD_OUT_QUOTES = 30
_ANCHORS_PER_QUOTE = 2
_SCHEDULE = Schedule(epochs=4, learning_rate=1e-3, batch_size=32)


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

    test = _test_set(base, later)
    current_accuracy = _accuracy(
        incumbent, test if _screen_alike(base, incumbent) else _test_set(incumbent, later)
    )
    outcome = replace(
        outcome,
        previous_message_accuracy=_previous_message_accuracy(later),
        shipped_accuracy=_accuracy(base, test),
        current_accuracy=current_accuracy,
    )
    if outcome.training_quotes < _FEWEST_TRAINING_QUOTES or outcome.held_out_quotes < _FEWEST_HELD_OUT_QUOTES:
        return outcome

    training = Examples.join([_training_set(base, stretch, rng) for stretch in earlier])
    if len(training) < _FEWEST_TRAINING_QUOTES:
        return replace(outcome, reason="too few quotes of recent messages")
    tuned = replace(base, judges=tuple(fit(judge, training, _SCHEDULE, rng) for judge in base.judges))
    tuned_accuracy = _accuracy(tuned, test)
    outcome = replace(outcome, tuned_accuracy=tuned_accuracy)
    if tuned_accuracy <= current_accuracy:
        return replace(outcome, reason="no better on the later quotes")
    return replace(outcome, model=tuned, adopted=True, reason="better on the later quotes")


def _shortlist(model: LinkModel, stretch: Stretch) -> Shortlist:
    shortlister = Shortlister(model.rarity, model.screen, stretch.history)
    return Shortlist.join(list(shortlister.extend(stretch.messages)))


def _quoted(shortlist: Shortlist, stretch: Stretch) -> Examples:
    quoting = shortlist[np.array(list(stretch.quotes))]
    parents = (quoting.seqs == np.array(list(stretch.quotes.values()))[:, None]) & quoting.choices.allowed
    parents[:, 0] = False
    return Examples(quoting.choices, parents, np.zeros(len(parents), np.float32))


def _anchors(base: LinkModel, unquoted: Shortlist, rng: np.random.Generator) -> Examples:
    """Labelled with the kind of link that `base` expects, but not with a particular parent."""
    chances = base.probabilities(unquoted.choices)
    opens = chances[:, 0]
    goes_on = rng.random(len(opens)) * (1 - opens) < (chances * unquoted.mine).sum(axis=1)
    parents = (unquoted.mine == goes_on[:, None]) & unquoted.choices.allowed
    parents[:, 0] = False
    return Examples(unquoted.choices, parents, opens)


def _training_set(base: LinkModel, stretch: Stretch, rng: np.random.Generator) -> Examples:
    shortlist = _shortlist(base, stretch)
    quoted = _quoted(shortlist, stretch).learnable()
    unquoted = np.setdiff1d(np.arange(len(stretch.messages)), list(stretch.quotes))
    chosen = rng.permutation(unquoted)[: _ANCHORS_PER_QUOTE * len(quoted)]
    return Examples.join([quoted, _anchors(base, shortlist[chosen], rng).learnable()])


def _test_set(model: LinkModel, stretches: list[Stretch]) -> Examples:
    return Examples.join([_quoted(_shortlist(model, stretch), stretch) for stretch in stretches])


def _accuracy(model: LinkModel, test: Examples) -> float:
    chosen = model.probabilities(test.choices).argmax(axis=1)
    return float(test.parents[np.arange(len(test)), chosen].mean())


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
