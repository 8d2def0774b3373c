"""The tables that are written outside any run. Dagster cannot materialize them; a sweep counts their rows."""

import dagster as dg
from sqlalchemy import func, select

from insight_assets.events import ROW_COUNT
from insight_assets.specs import spec_of
from insight_core.db import Store
from insight_core.db.extraction import count_private_messages
from insight_core.db.recording import record
from insight_core.db.rulings import add_rulings
from insight_core.db.schema.chat import messages
from insight_core.db.schema.experiment import exposures
from insight_core.db.schema.review import rulings
from insight_core.pipeline.settlement import settle_exposures
from insight_core.pipeline.stage import Asset, columns_of

_MESSAGES = Asset(
    name="messages",
    description="One row is a group's message, however many bots or exports saw it.",
    columns=columns_of(messages),
)
_PRIVATE_MESSAGES = Asset(
    name="private_messages",
    description="One row is a message of a private chat. They teach no style.",
    columns=columns_of(messages),
)
_RULINGS = Asset(
    name="operator_rulings",
    description="One row is a ban, an approval or a rollback, from the console or a command.",
    columns=columns_of(rulings),
)
_OUTCOMES = Asset(
    name="exposure_outcomes",
    description="One row is a delivered reply and how people took it. A sensor settles them.",
    upstream=("style_profiles", "protocol_patterns", "messages"),
    columns=columns_of(exposures),
    lineage={
        "source_ids": ["style_profiles.direct_pairs", "protocol_patterns.source_observation_ids"],
        "outcome": ["messages.text", "messages.quote_id", "messages.time"],
    },
)
EXTERNAL_SPECS = [
    spec_of(_MESSAGES, "sql", record),
    spec_of(_PRIVATE_MESSAGES, "sql", record),
    spec_of(_RULINGS, "sql", add_rulings),
    spec_of(_OUTCOMES, "sql", settle_exposures),
]


def row_counts(store: Store) -> list[dg.AssetObservation]:
    tables = {_MESSAGES.name: messages, _RULINGS.name: rulings, _OUTCOMES.name: exposures}
    with store.read() as connection:
        counts = {
            name: connection.execute(select(func.count()).select_from(table)).scalar_one()
            for name, table in tables.items()
        }
        counts[_PRIVATE_MESSAGES.name] = count_private_messages(connection)
    counts[_MESSAGES.name] -= counts[_PRIVATE_MESSAGES.name]  # they share a table
    return [dg.AssetObservation(name, metadata={ROW_COUNT: rows}) for name, rows in counts.items()]
