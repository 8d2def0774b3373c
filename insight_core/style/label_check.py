"""The bundled pairs on which a labelling model is checked, and the marking of its answer."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from insight_core.models.labels import Label

_FORGIVEN = 1  # guessing then passes 9 times in 256


@dataclass(frozen=True, slots=True)
class CheckPair:
    reply_seq: int
    trigger_text: str
    reply_text: str
    is_reply: bool

    def is_answered_by(self, label: Label | None) -> bool:
        return label is not None and (label.accepted if self.is_reply else not label.is_reply_pair)


@dataclass(frozen=True, slots=True)
class Marks:
    right: int
    asked: int
    accepted_all: bool

    @property
    def passed(self) -> bool:
        return self.asked - self.right <= _FORGIVEN


@cache
def check_pairs() -> tuple[CheckPair, ...]:
    text = (files("insight_core.style") / "prompts" / "label_check.toml").read_text(encoding="utf-8")
    return tuple(
        CheckPair(number, pair["trigger"], pair["reply"], pair["is_reply"])
        for number, pair in enumerate(tomllib.loads(text)["pairs"], 1)
    )


def mark(labels: Mapping[int, Label]) -> Marks:
    pairs = check_pairs()
    return Marks(
        right=sum(pair.is_answered_by(labels.get(pair.reply_seq)) for pair in pairs),
        asked=len(pairs),
        accepted_all=sum(label.accepted for label in labels.values()) == len(pairs),
    )
