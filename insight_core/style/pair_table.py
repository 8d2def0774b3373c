"""candidate_pairs.parquet. It leaves labels out, so that labelling does not change its own input."""

from collections.abc import Sequence

import pandas as pd
import pyarrow as pa

from insight_core.models.pairs import Candidate

_SCHEMA = pa.schema(
    {
        "time": pa.int64(),
        "trigger_id": pa.string(),
        "reply_id": pa.string(),
        "trigger_user_id": pa.string(),
        "reply_user_id": pa.string(),
        "trigger_text": pa.string(),
        "reply_text": pa.string(),
        "kind": pa.string(),
        "quoted": pa.bool_(),
        "confidence": pa.float64(),
        "score": pa.float64(),
    }
)


def pairs_as_parquet(pairs: Sequence[Candidate]) -> bytes:
    rows = [[getattr(pair, name) for name in _SCHEMA.names] for pair in pairs]
    return pd.DataFrame(rows, columns=_SCHEMA.names, dtype=object).to_parquet(schema=_SCHEMA, index=False)
