"""Comparing today's store with the released one, by the tables and columns that the release had."""

from pathlib import Path

from sqlalchemy import MetaData, NullPool, create_engine, select

RELEASE = Path(__file__).parent / "155c402"
_REVISION_TABLE = "insight_version"


def lost_rows(released_database, workspace, *, but=()):
    """By table, the released rows that today's store lacks or has changed."""
    released, lost = MetaData(), {}
    with (
        create_engine(f"sqlite:///{released_database}", poolclass=NullPool).connect() as before,
        workspace.store.read() as after,
    ):
        released.reflect(before)
        for name in released.tables.keys() - {_REVISION_TABLE, *but}:
            query = select(released.tables[name])
            rows, kept = before.execute(query).all(), after.execute(query).all()
            assert rows, f"The fixture has no {name}."
            if missing := [row for row in rows if row not in kept]:
                lost[name] = missing
    return lost
