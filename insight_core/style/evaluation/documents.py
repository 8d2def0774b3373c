"""evaluation.json."""

from typing import Literal

from insight_core.base.materialized import Document
from insight_core.style.voice.habits import Habits

EVALUATION_FILE = "evaluation.json"


class Example(Document):
    trigger: str
    reply: str


class Sample(Document):
    """A held-out exchange, and what the bot would have been shown for it."""

    trigger: str
    people: str  # what was really answered
    examples: list[Example]


class SideBySide(Document):
    """A line break parts a reply's bubbles. A reply is empty if the bot would have sent nothing."""

    trigger: str
    people: str
    plain: str
    styled: str


class Writing(Document):
    """How some replies are written."""

    replies: int
    habits: Habits
    distance: float | None  # from people's habits; None with no reply to measure


class Comparison(Document):
    """A model's replies without the style and with it."""

    people: Writing
    plain: Writing
    styled: Writing
    replies: list[SideBySide]


class Evaluation(Document):
    schema_version: Literal[1] = 1
    turns: int  # held out
    learned_pairs: int  # from before them
    coverage: float  # the share of turns that get an example
    close_coverage: float  # the share that get one whose trigger resembles the message
    examples_used: int
    nearness: float  # of a turn's nearest example to the real reply: the cosine of their words
    nearness_by_chance: float  # the same, had each turn been given the examples of the others
    voice_distance: float | None  # from the earlier voice's habits to those of the real replies
    people_distance: float | None  # the same from as many earlier replies, which is what noise alone gives
    samples: list[Sample]
    comparison: Comparison | None = None  # paid for, so a rebuild leaves it out
