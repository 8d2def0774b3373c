"""Creating Dagster's tables on PostgreSQL, all or none.

Dagster commits them one by one and later looks for only a few, so after a kill or a full disk it would
never create the rest.
"""

from contextlib import closing

from dagster_postgres import DagsterPostgresStorage
from sqlalchemy import URL, inspect

from insight_core.db import Store

_DRAFT = "insight_dagster_draft"


def create_dagster_tables(url: URL) -> None:
    """The caller holds the lock on Dagster's storage."""
    with closing(Store(url)) as database:
        with database.write() as connection:
            if inspect(connection).has_table("runs"):
                return
            connection.exec_driver_sql(f"DROP SCHEMA IF EXISTS {_DRAFT} CASCADE; CREATE SCHEMA {_DRAFT}")
        in_draft = url.update_query_dict({"options": f"-csearch_path={_DRAFT}"})
        DagsterPostgresStorage(in_draft.render_as_string(hide_password=False))
        with database.write() as connection:
            own = connection.exec_driver_sql("SELECT quote_ident(current_schema())").scalar_one()
            for table in inspect(connection).get_table_names(_DRAFT):
                connection.exec_driver_sql(f'ALTER TABLE {_DRAFT}."{table}" SET SCHEMA {own}')
            connection.exec_driver_sql(f"DROP SCHEMA {_DRAFT}")
