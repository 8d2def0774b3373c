"""Reading each line's feeling, and the mood of several."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from insight_core.attention.mood import cues
from insight_core.base.linear import LinearModel
from insight_core.base.text import RECENT_TEXTS
from insight_core.style.local.acts import Act, act_features
from insight_core.style.local.hostility import hostile_act
from insight_core.style.local.utterance import Utterance

SHIPPED_WEIGHTS = Path(__file__).with_name("weights.npz")
LINES_READ = 8

_LONGEST = 300  # characters read of a line
_EVIDENT = 1.6  # more than any one line can give, short of a loss
_USUAL_CHANCE = 0.15
_MODEL_WEIGHT = 1.5


class Mood(StrEnum):
    QUARREL = "quarrel"
    GRIEF = "grief"


class Feeling(IntEnum):
    """The model's columns."""

    OTHER = 0
    ANGER = 1
    SADNESS = 2


@dataclass(frozen=True, slots=True)
class Evidence:
    anger: float = 0
    sorrow: float = 0


def heavy_mood(texts: Sequence[str]) -> Mood | None:
    """`texts` are a topic's latest messages, oldest first."""
    lines = [_evidence(text[:_LONGEST]) for text in texts[-LINES_READ:]]
    anger, sorrow = sum(line.anger for line in lines), sum(line.sorrow for line in lines)
    if max(anger, sorrow) < _EVIDENT:
        return None
    return Mood.QUARREL if anger > sorrow else Mood.GRIEF


@lru_cache(RECENT_TEXTS)
def _evidence(text: str) -> Evidence:
    utterance = Utterance.of(text)
    folded = utterance.folded
    if cues.PLAYFUL.search(folded):
        return Evidence(anger=-0.4)  # laughter makes banter of the lines around it
    if cues.LOSS.search(folded):
        return Evidence(sorrow=2 * _EVIDENT)
    felt = Evidence() if folded.isascii() else _felt(utterance)
    is_aimed = bool(cues.AT_SOMEONE.search(folded))
    act = hostile_act(folded)
    if cues.REPROACH.search(folded) or act is Act.CONFRONTATION or (act and is_aimed):
        anger = 1.0
    else:  # cursing a phone or a bug is only grumbling
        anger = max(felt.anger * (1 if is_aimed else 0.5), 0.6 * (act is Act.INSULT))
    return Evidence(anger, max(felt.sorrow, 0.8 * bool(cues.SORROW.search(folded))))


def _felt(utterance: Utterance) -> Evidence:
    chances = _model().probabilities(act_features(utterance))
    anger, sorrow = (
        min(1, max(0, chances[feeling] - _USUAL_CHANCE) * _MODEL_WEIGHT)
        for feeling in (Feeling.ANGER, Feeling.SADNESS)
    )
    return Evidence(anger, sorrow)


@cache
def _model() -> LinearModel:
    with np.load(SHIPPED_WEIGHTS, allow_pickle=False) as arrays:
        return LinearModel(arrays["feelings"])
