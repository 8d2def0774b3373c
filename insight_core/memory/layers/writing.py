"""How each layer takes in something new. `draft` says where, about whom, on whose word and when."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from sqlalchemy import Connection

from insight_core.base.errors import InputError
from insight_core.base.text import fold, one_line
from insight_core.db.memories import add_memory, add_sources, read_memories, update_memory
from insight_core.db.schema.memory import memories
from insight_core.db.scope import Operator
from insight_core.models.memories import Layer, Memory, SourceMessage

STANDING, GRIEVANCE = "standing", "grievance"
MAX_KEYWORDS = 8
_SCALE = 5  # trust and closeness run from minus this to this
_TRUST = ("很不信任", "有点提防", "谈不上信不信", "比较信任", "很信任")
_CLOSENESS = ("很疏远", "有点生分", "还不太熟", "挺熟了", "很亲近")

Sources = Collection[SourceMessage]


def add_fact(connection: Connection, draft: Memory, sources: Sources = (), *, single: bool) -> Memory:
    """The topic is the relation and the text its value. `single` means that it can have just one value."""
    fact = replace(draft, layer=Layer.FACT, topic=fold(one_line(draft.topic)))
    known = _open(connection, fact)
    same = [old for old in known if fold(old.text) == fold(fact.text)]
    rivals = [old for old in known if single and old not in same]
    if twin := next((old for old in same if old.author == fact.author), None):
        stored = _confirmed(twin, fact)
        update_memory(connection, stored)
        add_sources(connection, stored.id, sources)
    else:
        # Imported history arrives late, and hearsay never outweighs a person's own words.
        newer = (old for old in rivals if old.time > fact.time and old.is_firsthand >= fact.is_firsthand)
        stored = add_memory(connection, fact.replaced_by(next(newer, None)), sources)
    for old in rivals:
        if old.time <= fact.time and fact.is_firsthand >= old.is_firsthand:
            update_memory(connection, replace(old, closed_at=fact.time, superseded_by=stored.id))
    return stored


def adjust_relation(
    connection: Connection,
    draft: Memory,
    sources: Sources = (),
    *,
    trust: int = 0,
    closeness: int = 0,
    mended: bool = False,
) -> Memory:
    """Move the bot's standing with a person. A text is a new grievance; `mended` closes the open ones."""
    grievance = replace(draft, layer=Layer.RELATION, topic=GRIEVANCE)
    for old in _open(connection, grievance) if mended else ():
        if old.time <= draft.time:
            update_memory(connection, replace(old, closed_at=draft.time))
    if draft.text:
        add_memory(connection, grievance, sources)
    blank = replace(draft, layer=Layer.RELATION, topic=STANDING, author="", detail="", attributes={})
    before = next(iter(_open(connection, blank)), blank)
    levels = {
        name: max(-_SCALE, min(_SCALE, before.attributes.get(name, 0) + change))
        for name, change in (("trust", trust), ("closeness", closeness))
    }
    words = f"{_word(_CLOSENESS, levels['closeness'])}，{_word(_TRUST, levels['trust'])}"
    after = replace(before, text=words, attributes=levels, time=max(before.time, draft.time))
    if before is blank:
        return add_memory(connection, after, sources)
    update_memory(connection, after)
    add_sources(connection, after.id, sources)
    return after


def add_skill(
    connection: Connection, draft: Memory, keywords: Sequence[str], sources: Sources = ()
) -> Memory:
    """A new procedure for the same keywords, from the same person, replaces the old."""
    folded = sorted({fold(one_line(keyword)) for keyword in keywords} - {""})
    if len(folded) > MAX_KEYWORDS:
        raise InputError(f"A skill has at most {MAX_KEYWORDS} keywords.")
    skill = replace(draft, layer=Layer.SKILL, topic=" ".join(folded), attributes={"keywords": folded})
    known = _open(connection, skill)
    newer = next((old for old in known if old.time > skill.time), None)
    stored = add_memory(connection, skill.replaced_by(newer), sources)
    for old in () if newer else known:
        update_memory(connection, old.replaced_by(stored))
    return stored


def add_gap(connection: Connection, draft: Memory, sources: Sources = ()) -> Memory:
    """A gap that was ever noted in that place is not noted again, so it is asked about once."""
    gap = replace(draft, layer=Layer.GAP, topic=fold(one_line(draft.topic or draft.text)), subject="")
    return next(iter(_filed_alike(connection, gap)), None) or add_memory(connection, gap, sources)


def mark_asked(connection: Connection, gap_id: int, now: float) -> None:
    for gap in read_memories(connection, Operator(), memories.c.id == gap_id, memories.c.closed_at.is_(None)):
        update_memory(connection, replace(gap, closed_at=now))


def _confirmed(old: Memory, again: Memory) -> Memory:
    """The later statement says how long the fact holds, and the earlier since when."""
    latest = max(again, old, key=lambda each: each.time)
    since = min(old.attributes.get("since", old.time), again.time)
    return replace(old, time=latest.time, attributes={**latest.attributes, "since": since})


def _filed_alike(connection: Connection, memory: Memory) -> list[Memory]:
    column = memories.c
    alike = column.subject == memory.subject, column.layer == memory.layer.value, column.topic == memory.topic
    return [old for old in read_memories(connection, Operator(), *alike) if old.place == memory.place]


def _open(connection: Connection, memory: Memory) -> list[Memory]:
    return [old for old in _filed_alike(connection, memory) if old.closed_at is None]


def _word(words: Sequence[str], level: int) -> str:
    return words[2 + (level >= 1) + (level >= 4) - (level <= -1) - (level <= -4)]
