"""voice.json."""

from typing import Literal

from insight_core.base.materialized import Document
from insight_core.style.voice.habits import Habits
from insight_core.style.voice.traits import Habit

VOICE_FILE = "voice.json"


class Voice(Document):
    """With too little chat it has no lines, and no card."""

    schema_version: Literal[1] = 1
    habits: Habits = Habits()
    chinese: bool = True
    forms: dict[Habit, list[str]] = {}  # the commonest first
    phrases: dict[str, float] = {}  # each one's share of the lines, the commonest first
    card: str = ""
