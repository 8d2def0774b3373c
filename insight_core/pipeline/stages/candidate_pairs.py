"""The newest pairs of a group, labelled or not."""

from collections import Counter

from insight_core.db import pairs as pair_store
from insight_core.pipeline.record import GroupRecord
from insight_core.pipeline.stage import Built, Stage

# No labels, so that labelling does not change its own input.
_COLUMNS = {
    "time": "int64",
    "trigger_id": "string",
    "reply_id": "string",
    "trigger_user_id": "string",
    "reply_user_id": "string",
    "trigger_text": "string",
    "reply_text": "string",
    "kind": "string",
    "quoted": "bool",
    "confidence": "float64",
    "score": "float64",
}


def build(group: GroupRecord) -> Built:
    # They take half a second and 90 MB to load, which a rebuild of the other files is spared.
    import pandas as pd
    import pyarrow as pa

    pairs = pair_store.newest_pairs(group.connection, group.chat.id, group.settings.pairs.pool_size)[::-1]
    rows = [[getattr(pair, name) for name in _COLUMNS] for pair in pairs]
    schema = pa.schema({name: pa.type_for_alias(alias) for name, alias in _COLUMNS.items()})
    return Built(
        pd.DataFrame(rows, columns=schema.names, dtype=object).to_parquet(schema=schema, index=False),
        len(pairs),
        {"pairs": len(pairs), "quoted": sum(pair.quoted for pair in pairs)},
        {"Messages": group.status.funnel, "Kind": Counter(pair.kind for pair in pairs)},
    )


STAGE = Stage(
    name="candidate_pairs",
    description="One row is a message and a reply to it that passed the filters, with its rank.",
    code_version="3",
    upstream=("messages", "reply_link_model"),
    columns=_COLUMNS,
    lineage={
        "time": ["messages.time"],
        **{each: ["messages.message_id", "messages.quote_id"] for each in ("trigger_id", "reply_id")},
        **{each: ["messages.user_id"] for each in ("trigger_user_id", "reply_user_id", "kind")},
        **{each: ["messages.text"] for each in ("trigger_text", "reply_text", "confidence", "score")},
        "quoted": ["messages.quote_id"],
    },
    file="candidate_pairs.parquet",
    build=build,
    deferred=True,
)
