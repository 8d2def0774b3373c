"""The rows behind partition and check statuses. Dagster has no call that deletes less than a whole run.

This leans on its tables, so `tests/pipeline/test_housekeeping.py` holds it to them on both databases.
"""

from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import batched
from typing import Any

import dagster as dg
from sqlalchemy import (
    ColumnElement,
    Connection,
    DateTime,
    Select,
    column,
    delete,
    func,
    select,
    table,
    update,
)

RUNLESS = ""  # the run id of an event that was reported outside any run

_MADE = dg.DagsterEventType.ASSET_MATERIALIZATION.value
_PLANNED = dg.DagsterEventType.ASSET_MATERIALIZATION_PLANNED.value
_AT_ONCE = 500

_events = table(
    "event_logs",
    *map(column, ["id", "run_id", "event", "dagster_event_type", "asset_key", "partition"]),
    column("timestamp", DateTime),
)
_tags = table("asset_event_tags", column("event_id"))
_checks = table(
    "asset_check_executions",
    *map(column, ["id", "run_id", "asset_key", "check_name", "partition", "execution_status"]),
    column("evaluation_event_storage_id"),
    column("evaluation_event_timestamp", DateTime),
)


@dataclass(frozen=True)
class Statuses:
    """What the present status of every asset, partition and check rests on."""

    events: dict[str, list[int]]  # by run
    latest_runs: set[str]  # of each asset, which Dagster's pages link to
    unfulfilled_runs: set[str]  # they planned what nothing has made since, which is red if they failed


class EventLog:
    def __init__(self, instance: dg.DagsterInstance) -> None:
        self._storage: Any = instance.event_log_storage

    def connect(self) -> AbstractContextManager[Connection]:
        return self._storage.index_connection()  # type: ignore[no-any-return]

    def statuses(self) -> Statuses:
        event = _events.c
        rows = select(event.id, event.run_id, event.asset_key, event.dagster_event_type.label("type"))
        newest = select(func.max(event.id)).group_by(event.asset_key, event.partition).correlate(None)
        with self.connect() as connection:
            found = {
                row
                for types in ([_MADE], [_MADE, _PLANNED])
                for row in connection.execute(
                    rows.where(event.id.in_(newest.where(event.dagster_event_type.in_(types))))
                )
            }
            unevaluated = select(_checks.c.run_id).where(_is_latest_check(), _is_planned_check())
            unfulfilled = set(connection.scalars(unevaluated))
        events: dict[str, list[int]] = {}
        latest = {}
        for row in sorted(found):
            events.setdefault(row.run_id, []).append(row.id)
            latest[row.asset_key, row.type] = row.run_id
        unfulfilled.update(row.run_id for row in found if row.type == _PLANNED)
        return Statuses(events, set(latest.values()), unfulfilled)

    def detach(self, run_id: str, event_ids: Sequence[int]) -> None:
        """Make these events runless, so that they outlive the run with their ids, times and metadata."""
        runless = update(_events).values(run_id=RUNLESS, event=func.replace(_events.c.event, run_id, RUNLESS))
        for some in batched(event_ids, _AT_ONCE):
            with self.connect() as connection:
                connection.execute(runless.where(_events.c.id.in_(some)))

    def delete_runless(self, assets: Collection[dg.AssetKey], before: float, kept: Collection[int]) -> int:
        old = select(_events.c.id).where(
            _events.c.run_id == RUNLESS,
            _events.c.asset_key.in_([key.to_string() for key in assets]),
            _events.c.timestamp < _naive(before),
        )
        with self.connect() as connection:
            superseded = sorted(set(connection.scalars(old)).difference(kept))
        for some in batched(superseded, _AT_ONCE):
            self._delete_runless_events(some)
        return len(superseded)

    def delete_checks(self, assets: Collection[dg.AssetKey], before: float, runs: Collection[str]) -> int:
        """Deleting a run leaves its results. Those of `runs` stay, as does each partition's latest."""
        old = select(_checks.c.id, _checks.c.run_id).where(
            _checks.c.asset_key.in_([key.to_string() for key in assets]),
            _checks.c.evaluation_event_timestamp < _naive(before),
            ~_is_latest_check(),
        )
        with self.connect() as connection:
            superseded = [row.id for row in connection.execute(old) if row.run_id not in runs]
        for some in batched(superseded, _AT_ONCE):
            # A sensor's result has an event too, which no run takes with it.
            events = select(_checks.c.evaluation_event_storage_id).where(
                _checks.c.id.in_(some), _checks.c.run_id == RUNLESS
            )
            self._delete_runless_events(events)
            with self.connect() as connection:
                connection.execute(delete(_checks).where(_checks.c.id.in_(some)))
        return len(superseded)

    def _delete_runless_events(self, ids: Sequence[int] | Select[Any]) -> None:
        with self.connect() as connection:
            connection.execute(delete(_tags).where(_tags.c.event_id.in_(ids)))
            gone = connection.scalars(
                delete(_events).where(_events.c.id.in_(ids)).returning(_events.c.event)
            ).all()
        if gone and connection.dialect.name == "sqlite":  # which keeps a copy of each in a second file
            with self._storage.run_connection(RUNLESS) as copies:
                copies.execute(delete(_events).where(_events.c.event.in_(gone)))


def _is_planned_check() -> ColumnElement[bool]:
    return _checks.c.execution_status == "PLANNED"


def _is_latest_check() -> ColumnElement[bool]:
    """The latest attempt, or the latest result if that attempt gave none."""
    check = _checks.c
    newest = select(func.max(check.id)).group_by(check.asset_key, check.check_name, check.partition)
    return check.id.in_(newest.correlate(None)) | check.id.in_(
        newest.where(~_is_planned_check()).correlate(None)
    )


def _naive(moment: float) -> datetime:
    return datetime.fromtimestamp(max(0, moment), UTC).replace(tzinfo=None)
