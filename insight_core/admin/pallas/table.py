"""Reading Pallas-Bot's `message` table, in short read-only transactions."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection, RowMapping, text

from insight_core.base.errors import SettingsError
from insight_core.base.files import digest
from insight_core.db.database import Store, database_url

PAGE_ROWS = 5000

_POSITION = text(
    "SELECT coalesce((SELECT max(id) FROM message), 0), txid_snapshot_xmin(now), txid_snapshot_xmax(now) "
    "FROM txid_current_snapshot() AS now"
)
# Every column, because an old table lacks some of those that we would name.
_PAGE = text(
    "SELECT message.* FROM unnest(CAST(:firsts AS bigint[]), CAST(:lasts AS bigint[])) AS span (low, high), "
    "LATERAL (SELECT * FROM message WHERE id BETWEEN greatest(low, :after + 1) AND high "
    "ORDER BY id LIMIT :rows) AS message ORDER BY id LIMIT :rows"
)


@dataclass(frozen=True, slots=True)
class Span:
    """Row ids, both ends included."""

    first_id: int
    last_id: int


@dataclass(frozen=True, slots=True)
class Position:
    last_id: int
    oldest_open_transaction: int
    next_transaction: int


class MessageTable:
    def __init__(self, address: str) -> None:
        if not address.startswith("postgres"):
            raise SettingsError("Bad setting pallas.database_url: use postgresql://...")
        url = database_url(address, Path(), setting="pallas.database_url")
        self.source = digest(f"{url.host}:{url.port}/{url.database}".encode())
        self._database = Store(url)

    def position(self) -> Position:
        with self._reading() as connection:
            return Position(*connection.execute(_POSITION).one())

    def pages(self, spans: Sequence[Span]) -> Iterator[Sequence[RowMapping]]:
        """The rows in these spans, by id."""
        ends = {"firsts": [span.first_id for span in spans], "lasts": [span.last_id for span in spans]}
        after = 0
        while True:
            with self._reading() as connection:
                page = connection.execute(_PAGE, {**ends, "after": after, "rows": PAGE_ROWS}).mappings().all()
            if not page:
                return
            yield page
            after = page[-1]["id"]

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def _reading(self) -> Iterator[Connection]:
        with self._database.read() as connection:
            # The timeout keeps a locked table from holding up the sweep.
            connection.exec_driver_sql("SET TRANSACTION READ ONLY; SET LOCAL statement_timeout = '60s'")
            yield connection
