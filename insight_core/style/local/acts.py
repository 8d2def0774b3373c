"""Dialogue acts: what a line does, whatever it is about."""

from enum import StrEnum
from itertools import pairwise

from insight_core.style.local.linear import LinearModel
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
