"""Made-up memories of every layer."""

from dataclasses import replace

from insight_core.db.memories import add_memory
from insight_core.memory.events import remember
from insight_core.memory.layers import add_fact, add_gap, add_skill, adjust_relation
from insight_core.models.memories import Layer


def plant(workspace, layer, draft, keyword):
    """Stores `draft.text` in that layer, by the layer's own rule, so that `keyword` brings it up."""
    with workspace.store.write() as connection:
        match layer:
            case Layer.EVENT:
                remember(connection, draft, workspace.settings.memory)
            case Layer.FACT:
                add_fact(connection, replace(draft, topic=keyword), single=False)
            case Layer.RELATION:
                adjust_relation(connection, draft, trust=-1)
            case Layer.SKILL:
                add_skill(connection, draft, [keyword])
            case Layer.GAP:
                add_gap(connection, draft)
            case _:
                add_memory(connection, replace(draft, layer=layer, subject="", author=""))
