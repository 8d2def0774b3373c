"""Pulling what is new in Pallas-Bot's table. The cursor moves only past rows that are stored."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict, dataclass
from itertools import pairwise

from sqlalchemy import RowMapping, select

from insight_core.admin.importers.importing import import_messages
from insight_core.admin.importers.items import BadLine, read_each
from insight_core.admin.importers.message_jsonl import COLUMNS, MessageJsonl
from insight_core.admin.pallas.table import MessageTable, Span
from insight_core.base.clock import DAY
from insight_core.base.errors import SettingsError, StoreError
from insight_core.base.files import digest
from insight_core.base.messages.model import RawMessage
from insight_core.db.database import insert_missing, insert_or_update
from insight_core.db.schema.pallas import pallas_cursors, pallas_gaps
from insight_core.workspace import Workspace

# A writer draws its id before its transaction has a number, so a gap is also watched for this long.
_GAP_WATCH_SECONDS = DAY
_GAPS_AT_ONCE = 1000


@dataclass
class Pull:
    stored: int = 0
    bad: int = 0
    first_bad: BadLine | None = None  # numbered by row id
    failure: str | None = None

    @property
    def problems(self) -> list[str]:
        found = []
        if self.first_bad:
            row, cause = self.first_bad.number, self.first_bad.cause
            found.append(f"Skipped {self.bad:,} of Pallas-Bot's rows. The first has id {row}: {cause}")
        if self.failure:
            found.append(f"Could not follow Pallas-Bot, so its new messages wait. {self.failure}")
        return found

    def note_bad(self, row: BadLine) -> None:
        self.bad += 1
        self.first_bad = self.first_bad or row


def pull(workspace: Workspace) -> Pull:
    """Does nothing without `pallas.database_url`. A source that cannot be read is reported, not raised."""
    outcome = Pull()
    if address := workspace.settings.pallas.database_url:
        try:
            with workspace.home.lock("pallas"), closing(MessageTable(address.get_secret_value())) as table:
                _Follower(workspace, table, outcome).catch_up()
        except (StoreError, SettingsError) as error:
            outcome.failure = str(error)
    return outcome


def gaps_between(ids: Sequence[int]) -> list[Span]:
    return [Span(before + 1, after - 1) for before, after in pairwise(ids) if after > before + 1]


class _Follower:
    def __init__(self, workspace: Workspace, table: MessageTable, outcome: Pull) -> None:
        self._workspace = workspace
        self._table = table
        self._outcome = outcome
        self._position = table.position()
        self._now = workspace.clock()
        self._our_gaps = pallas_gaps.c.source == table.source

    def catch_up(self) -> None:
        self._revisit_gaps()
        with self._workspace.store.read() as connection:
            cursor = connection.scalar(select(pallas_cursors.c.last_id).filter_by(source=self._table.source))
        if cursor is None or cursor > self._position.last_id:  # a table that was emptied or restored
            cursor = 0
        for page in self._table.pages([Span(cursor + 1, self._position.last_id)]):
            self._store(page)
            ids = [row["id"] for row in page]
            self._advance(ids[-1], gaps_between([cursor, *ids]))
            cursor = ids[-1]

    def _revisit_gaps(self) -> None:
        """A gap is dropped after one last look, taken when all that could have filled it has ended."""
        gap = pallas_gaps.c
        query = select(gap.first_id, gap.last_id).where(self._our_gaps).order_by(gap.first_id)
        after = 0
        while True:
            with self._workspace.store.read() as connection:
                rows = connection.execute(query.where(gap.first_id > after).limit(_GAPS_AT_ONCE))
                spans = [Span(*row) for row in rows]
            if not spans:
                break
            for page in self._table.pages(spans):
                self._store(page)
            after = spans[-1].first_id
        closed = pallas_gaps.delete().where(
            self._our_gaps,
            gap.noticed_at < self._now - _GAP_WATCH_SECONDS,
            gap.next_transaction <= self._position.oldest_open_transaction,
        )
        with self._workspace.store.write() as connection:
            connection.execute(closed)

    def _advance(self, last_id: int, gaps: Sequence[Span]) -> None:
        source = {"source": self._table.source}
        noticed = {"noticed_at": self._now, "next_transaction": self._position.next_transaction}
        with self._workspace.store.write() as connection:
            insert_missing(connection, pallas_gaps, [source | noticed | asdict(gap) for gap in gaps])
            insert_or_update(connection, pallas_cursors, [source | {"last_id": last_id}])

    def _store(self, page: Sequence[RowMapping]) -> None:
        items = read_each(((row["id"], row) for row in page), self._read_row)
        self._outcome.stored += import_messages(self._workspace, items, self._outcome.note_bad).stored

    def _read_row(self, row: RowMapping) -> list[RawMessage]:
        fields = {name: row[name] for name in COLUMNS if row.get(name) is not None}
        # Pallas-Bot stores a redelivery again if it has no id, so ours follows from the content.
        fields.setdefault("message_id", f"pallas-{digest(repr(sorted(fields.items())).encode())}")
        return [MessageJsonl(self._workspace.settings.timezone).from_fields(fields)]
