"""A copy of the list of erasures outside the database, so that restoring an older one undoes none."""

from collections.abc import Sequence
from typing import Literal

from sqlalchemy import Connection

from insight_core.base.errors import DamagedFileError
from insight_core.base.files import write_if_changed
from insight_core.base.home import Home
from insight_core.base.materialized import Document, read_document
from insight_core.db.erasures import Erasure, read_erasures


class Ledger(Document):
    schema_version: Literal[1] = 1
    erasures: list[Erasure]


def write_ledger(home: Home, connection: Connection) -> None:
    ledger = Ledger(erasures=list(read_erasures(connection).values()))
    write_if_changed(home.erasure_list, ledger.model_dump_json().encode(), mode=0o600)


def read_ledger(home: Home) -> list[Erasure]:
    if not home.erasure_list.exists():
        return []
    try:
        return read_document(home.erasure_list, Ledger).erasures
    except DamagedFileError:
        raise DamagedFileError(
            f"{home.erasure_list} is damaged. Put a good copy back, or delete it to go by the database alone."
        ) from None


def missing_erasures(listed: Sequence[Erasure], connection: Connection) -> list[Erasure]:
    """Those that the database is too old to know of."""
    known = read_erasures(connection) if listed else {}
    return [each for each in listed if (old := known.get(each.account)) is None or _renews(each, old)]


def _renews(erasure: Erasure, old: Erasure) -> bool:
    """Times are in seconds, and within one second a doubt goes the way of erasing."""
    return old.opted_in and (old.through, False) < (erasure.through, not erasure.opted_in)
