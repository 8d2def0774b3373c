"""The layers above events: relations, facts, chapters, skills and gaps."""

from insight_core.memory.layers.reading import Layers, read_layers
from insight_core.memory.layers.rendering import render_memory
from insight_core.memory.layers.writing import add_fact, add_gap, add_skill, adjust_relation, mark_asked

__all__ = [
    "Layers",
    "add_fact",
    "add_gap",
    "add_skill",
    "adjust_relation",
    "mark_asked",
    "read_layers",
    "render_memory",
]
