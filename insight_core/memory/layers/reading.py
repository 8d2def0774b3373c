"""What each layer adds to one turn."""

from dataclasses import dataclass, field

from sqlalchemy import ColumnElement, Connection, literal, or_

from insight_core.base.clock import DAY
from insight_core.base.settings.memory import MemorySettings
from insight_core.base.text import fold, stands_in, terms
from insight_core.db.memories import accounts_of, layers_held, read_memories
from insight_core.db.schema.memory import memories
from insight_core.db.scope import Viewer
from insight_core.memory.layers.writing import MAX_KEYWORDS, STANDING
from insight_core.models.memories import Layer, Memory

_IN_PROMPTS = (Layer.RELATION, Layer.FACT, Layer.CHAPTER, Layer.SKILL, Layer.GAP)
_CONSIDERED = 60  # of a layer's newest
_KEYWORDS = [memories.c.attributes["keywords", n].as_string() for n in range(MAX_KEYWORDS)]


@dataclass(frozen=True)
class Layers:
    standing: list[Memory] = field(default_factory=list)
    grievances: list[Memory] = field(default_factory=list)
    facts: list[Memory] = field(default_factory=list)
    chapters: list[Memory] = field(default_factory=list)
    skills: list[Memory] = field(default_factory=list)
    gaps: list[Memory] = field(default_factory=list)


def read_layers(
    connection: Connection, viewer: Viewer, text: str, now: float, settings: MemorySettings
) -> Layers:
    if not (held := layers_held(connection, viewer).intersection(_IN_PROMPTS)):
        return Layers()
    column, folded = memories.c, fold(text)
    words = set(terms(folded))

    def newest(layer: Layer, *conditions: ColumnElement[bool], limit: int = _CONSIDERED) -> list[Memory]:
        wanted = column.layer == layer.value, column.closed_at.is_(None), *conditions
        return read_memories(connection, viewer, *wanted, limit=limit) if layer in held else []

    def overlap(memory: Memory) -> int:
        return len(words.intersection(terms(fold(f"{memory.topic} {memory.text}"))))

    of_speaker = column.subject.in_(accounts_of(connection, viewer.user_id))
    relations = newest(Layer.RELATION, of_speaker, limit=8)
    facts = [fact for fact in newest(Layer.FACT, of_speaker) if fact.attributes.get("until", now) >= now]
    own_word_on = {fact.topic for fact in facts if fact.is_firsthand}
    facts = [fact for fact in facts if fact.is_firsthand or fact.topic not in own_word_on]
    chapters = newest(Layer.CHAPTER, limit=12)
    recent = [chapter for chapter in chapters[:1] if now - chapter.time <= settings.rough_days * DAY]
    touched = sorted((chapter for chapter in chapters if overlap(chapter) > 1), key=overlap, reverse=True)
    named = newest(Layer.SKILL, or_(*map(literal(folded).contains, _KEYWORDS))) if Layer.SKILL in held else []
    skills = [
        each for each in named if any(stands_in(word, folded) for word in each.attributes.get("keywords", ()))
    ]
    return Layers(
        standing=[each for each in relations if each.topic == STANDING][:1],
        grievances=[each for each in relations if each.topic != STANDING][:1],
        facts=sorted(facts, key=overlap, reverse=True)[: settings.facts_per_turn],
        chapters=(touched or recent)[:1],
        skills=skills[:1],
        gaps=newest(Layer.GAP, column.time >= now - settings.rough_days * DAY, limit=1),
    )
