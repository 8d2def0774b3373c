"""Failures of Dagster's own storage, as the one line that the store would give."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from dagster_postgres.utils import DagsterPostgresException
from sqlalchemy.exc import DBAPIError

from insight_core.base.errors import StoreError


@contextmanager
def storage_errors() -> Iterator[None]:
    try:
        yield
    except (DagsterPostgresException, DBAPIError, sqlite3.Error) as error:
        root: BaseException = error
        while root.__cause__:
            root = root.__cause__
        cause = str(root).strip().partition("\n")[0]
        raise StoreError(f"Cannot use Dagster's storage: {cause}") from None
