"""Alembic's entry point. `Store.migrate` hands it a connection that is already in a transaction."""

from alembic import context

from insight_core.db.schema import metadata

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    # Not the default name, which Dagster uses if it shares the database.
    version_table="insight_version",
)
context.run_migrations()
