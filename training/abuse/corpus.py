"""The abuse classifier's data, and which part of it is held out."""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from itertools import product
from pathlib import Path

from insight_core.base.text import stable_hash
from training.labeller.corpora import read_rows


class Part(Enum):
    TRAINING = auto()
    TUNING = auto()  # sets the threshold
    HELD_OUT = auto()  # only ever measured


@dataclass(frozen=True, slots=True)
class Comment:
    text: str
    offensive: bool


def read_cold(directory: Path, part: Part) -> list[Comment]:
    rows = read_rows(directory, "cold.comments")
    return [Comment(row["text"], row["offensive"]) for row in rows if _part_of(row["text"]) is part]


def read_confidences(directory: Path, part: Part) -> list[str]:
    """People telling of their own distress, which is no abuse however dark its words."""
    texts = (row["text"] for row in read_rows(directory, "psyguard.lines"))
    return [text for text in texts if _part_of(text) is part]


def written_lines() -> Iterator[Comment]:
    """The model-written lines beside this module, with each frame filled in every way."""
    book = tomllib.loads(Path(__file__).with_name("lines.toml").read_text(encoding="utf-8"))
    for section in book["lines"]:
        frames, fillers = section["frames"].split(), section.get("fillers", "-").split()
        for frame, filler in product(frames, fillers):
            yield Comment(frame.format(filler), section["offensive"])


def _part_of(text: str) -> Part:
    tenth = stable_hash(text) % 10
    return Part.HELD_OUT if tenth < 2 else Part.TUNING if tenth == 2 else Part.TRAINING
