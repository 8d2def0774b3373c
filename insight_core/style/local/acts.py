"""Dialogue acts: what a line does, whatever it is about."""

from collections.abc import Iterator
from enum import StrEnum
from itertools import pairwise

from insight_core.base.linear import LinearModel
from insight_core.style.local.utterance import Utterance


class Act(StrEnum):
    """In the order of the model's columns."""

    STATEMENT = "statement"
    QUESTION = "question"
    AGREEMENT = "agreement"
    DISAGREEMENT = "disagreement"
    COMFORT = "comfort"
    PRAISE = "praise"
    THANKS = "thanks"  # and "you're welcome"
    APOLOGY = "apology"
    GREETING = "greeting"  # and farewell
    JOKE = "joke"
    SURPRISE = "surprise"
    DISMISSAL = "dismissal"
    MOCKERY = "mockery"
    CONFRONTATION = "confrontation"
    INSULT = "insult"


HOSTILE_ACTS = frozenset({Act.MOCKERY, Act.CONFRONTATION, Act.INSULT})
_ACTS = tuple(Act)
_MAYBE_HOSTILE, _SURE, _SURE_OF_CLAUSE = 0.15, 0.45, 0.6
_MOST_CLAUSES = 3


def act_features(utterance: Utterance) -> list[str]:
    tokens = utterance.tokens
    return [
        "<bias>",
        f"<length>{len(tokens).bit_length()}",
        f"<opening>{' '.join(tokens[:2])}",
        f"<long opening>{' '.join(tokens[:3])}",
        *dict.fromkeys(tokens),
        *dict.fromkeys(f"{first} {second}" for first, second in pairwise(["<start>", *tokens, "<end>"])),
    ]


def act_probabilities(model: LinearModel, utterance: Utterance) -> dict[Act, float]:
    return dict(zip(_ACTS, model.probabilities(act_features(utterance)), strict=True))


def sure_act(model: LinearModel, utterance: Utterance) -> Act | None:
    """The line's act, or None if the line only might be hostile."""
    chances = act_probabilities(model, utterance)
    if sum(chances[act] for act in HOSTILE_ACTS) >= _MAYBE_HOSTILE:
        act = _likeliest(chances, _SURE)
        return act if act in HOSTILE_ACTS else None
    if not utterance.asks:
        # Subtitles mark questions that only the actor's voice asked. Chat has no voice.
        chances[Act.STATEMENT] += chances.pop(Act.QUESTION)
    act = _likeliest(chances, _SURE)
    if act in (Act.STATEMENT, None):
        return _act_of_a_clause(model, utterance) or act or _likeliest(chances, 0)
    return act


def clause_acts(model: LinearModel, utterance: Utterance) -> Iterator[tuple[Act, str]]:
    """Each clause of a line that has several, with its own act. An unclear one counts as a statement."""
    clauses = utterance.clauses
    for clause in clauses if len(clauses) > 1 else ():
        yield _likeliest(act_probabilities(model, Utterance.of(clause)), _SURE) or Act.STATEMENT, clause


def _act_of_a_clause(model: LinearModel, utterance: Utterance) -> Act | None:
    """In "恭喜，总算等到这一天了" the longer clause outvotes the one that sets the tone."""
    clauses = utterance.clauses
    for clause in clauses[:_MOST_CLAUSES] if len(clauses) > 1 else ():
        act = _likeliest(act_probabilities(model, Utterance.of(clause)), _SURE_OF_CLAUSE)
        if act not in (Act.STATEMENT, Act.QUESTION, None):
            return act
    return None


def _likeliest(chances: dict[Act, float], at_least: float) -> Act | None:
    act = max(chances, key=chances.__getitem__)
    return act if chances[act] >= at_least else None
