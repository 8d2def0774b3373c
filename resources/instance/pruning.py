"""Deleting our old runs from Dagster's storage, while every partition and check keeps its status.

One run reports many groups, and groups go quiet on different days, so nearly every run holds some
partition's last materialization. Those events are therefore taken out of the run before it goes.
"""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import dagster as dg
from sqlalchemy import column, delete, table

from resources.instance.event_log import EventLog

_PAGE = 200
_RUN_FILES = "????????-????-????-????-????????????.db*"
_OPEN_BACKFILLS = {"REQUESTED", "CANCELING", "FAILING"}
_snapshots = table("snapshots", column("snapshot_id"))


class _Run(NamedTuple):
    id: str
    failed: bool
    expired: bool  # ours, and finished long enough ago
    snapshots: set[str]


def prune_history(instance: dg.DagsterInstance, ours: dg.Definitions, before: float) -> dict[str, int]:
    """Delete the runs of `ours` that ended `before`. A call that is killed loses no status."""
    log, runs = EventLog(instance), list(_runs(instance, ours, before))
    statuses = log.statuses()
    needed = statuses.latest_runs | (statuses.unfulfilled_runs & {run.id for run in runs if run.failed})
    old = [run for run in reversed(runs) if run.expired and run.id not in needed]
    for run in old:
        log.detach(run.id, statuses.events.get(run.id, []))
        _delete_run(instance, run.id)

    # Read again, for the runs that began meanwhile.
    left = list(_runs(instance, ours, before))
    left_ids, assets = {run.id for run in left}, ours.resolve_all_asset_keys()
    kept_events = {each for ids in statuses.events.values() for each in ids}
    unused = {each for run in old for each in run.snapshots}.difference(*(run.snapshots for run in left))
    deleted = {
        "runs": len(old),
        "superseded_events": log.delete_runless(assets, before, kept_events),
        "check_results": log.delete_checks(assets, before, left_ids),
        "snapshots": _delete_snapshots(instance, unused),
    }
    if index := _sqlite_index(log):
        _delete_stray_files(instance, index, left_ids)
        _shrink(index)
    return deleted


def _runs(instance: dg.DagsterInstance, ours: dg.Definitions, before: float) -> Iterator[_Run]:
    """Every run of the instance, newest first."""
    steps = {job.name: {node.name for node in job.nodes} for job in ours.resolve_all_job_defs()}

    @cache
    def described(snapshot_id: str | None) -> tuple[set[str], str | None]:
        """A job's steps and, if it is a part of another, that one's snapshot."""
        if not (snapshot_id and (job := instance.get_job_snapshot(snapshot_id))):
            return set(), None
        lineage = job.lineage_snapshot
        return set(job.node_names), lineage.parent_snapshot_id if lineage else None

    @cache
    def is_open(backfill_id: str | None) -> bool:
        backfill = instance.get_backfill(backfill_id) if backfill_id else None
        return backfill is not None and backfill.status.value in _OPEN_BACKFILLS

    cursor = None
    while records := instance.get_run_records(limit=_PAGE, cursor=cursor):
        for record in records:
            run = record.dagster_run
            its_steps, parent = described(run.job_snapshot_id)
            yield _Run(
                run.run_id,
                failed=run.status is dg.DagsterRunStatus.FAILURE,
                # The name alone is not enough: every code location has an `__ASSET_JOB`.
                expired=bool(its_steps & steps.get(run.job_name, set()))
                and run.is_finished
                and (record.end_time or record.update_timestamp.timestamp()) < before
                and not is_open(run.tags.get("dagster/backfill")),
                snapshots=set(filter(None, [run.job_snapshot_id, run.execution_plan_snapshot_id, parent])),
            )
        cursor = records[-1].dagster_run.run_id


def _delete_run(instance: dg.DagsterInstance, run_id: str) -> None:
    """`instance.delete_run` begins with the run's row, so if it were killed, nothing would find the rest."""
    instance.event_log_storage.delete_events(run_id)
    instance.compute_log_manager.delete_logs(prefix=[run_id])
    if (folder := Path(instance.storage_directory()) / run_id).exists():
        shutil.rmtree(folder)
    instance.run_storage.delete_run(run_id)


def _delete_snapshots(instance: dg.DagsterInstance, ids: set[str]) -> int:
    storage: Any = instance.run_storage
    for snapshot_id in ids:
        with storage.connect() as connection:
            connection.execute(delete(_snapshots).where(_snapshots.c.snapshot_id == snapshot_id))
    return len(ids)


def _sqlite_index(log: EventLog) -> Path | None:
    """On SQLite, the file of the assets' events."""
    with log.connect() as connection:
        url = connection.engine.url
    return Path(url.database) if url.get_backend_name() == "sqlite" and url.database else None


def _delete_stray_files(instance: dg.DagsterInstance, index: Path, runs: set[str]) -> None:
    """Each deleted run leaves one beside the index, whoever deleted it."""
    for path in index.parent.glob(_RUN_FILES):
        run_id = path.name.partition(".")[0]
        if run_id not in runs and not instance.has_run(run_id):
            path.unlink(missing_ok=True)


def _shrink(index: Path) -> None:
    """New events fill freed pages, so the file is rewritten only when it is mostly empty."""
    with closing(sqlite3.connect(index, timeout=60)) as connection:
        ((free, pages),) = connection.execute("SELECT * FROM pragma_freelist_count, pragma_page_count")
        if free > pages / 2:
            connection.execute("VACUUM")
