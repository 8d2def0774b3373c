"""Pruning reads and changes Dagster's own tables. These tests hold Dagster to what that relies on."""

import time
from pathlib import Path

import dagster as dg
import pytest
from sqlalchemy import text

from insight_core.pipeline.checks import CHECKS
from insight_core.pipeline.stages import STAGES
from resources.instance.pruning import prune_history
from resources.sweep_config import SweepConfig
from tests.support.chat import BOT, exchanges, store

ASSETS = [dg.AssetKey(asset) for asset in STAGES]
CHECK_KEYS = [dg.AssetCheckKey(dg.AssetKey(check.asset), check.name) for check in CHECKS]


@pytest.fixture(autouse=True)
def keep_no_runs(monkeypatch):
    monkeypatch.setenv("INSIGHT_HOUSEKEEPING__RUN_DAYS", "0")


def statuses(pipeline):
    instance = pipeline.instance
    instance.wipe_asset_cached_status(ASSETS)
    checks = instance.event_log_storage.get_asset_check_partition_info(CHECK_KEYS)
    return (
        {asset: pipeline.colours(asset) for asset in STAGES},
        {(each.check_key, each.partition_key): each.latest_execution_status.name for each in checks},
    )


def profiles_reported(pipeline, group_id):
    wanted = dg.AssetRecordsFilter(dg.AssetKey("style_profiles"), asset_partitions=[f"{BOT}:{group_id}"])
    records = pipeline.instance.fetch_materializations(wanted, limit=10).records
    return [(each.storage_id, each.timestamp, each.asset_materialization) for each in records]


def run_ids(pipeline):
    return {run.run_id for run in pipeline.instance.get_runs()}


def snapshots(pipeline):
    with pipeline.instance.run_storage.connect() as connection:
        return set(connection.scalars(text("SELECT snapshot_id FROM snapshots")))


def test_old_runs_go_and_every_status_stays(both_databases, workspace, pipeline, home):
    instance, obstacle = pipeline.instance, home.group_folder(BOT, "2") / "profiles.json"
    first = pipeline.run().run_id  # the only one that reports group 3
    obstacle.unlink()
    obstacle.mkdir()
    red = pipeline.run(tags={"dagster/partition": f"{BOT}:2"}).run_id
    refresh = pipeline.run("refresh").run_id
    shape_check = dg.AssetCheckEvaluation(
        dg.AssetKey("reply_shapes"), "shape_schema", passed=False, partition=f"{BOT}:3"
    )
    instance.report_dagster_event(
        dg.DagsterEvent("ASSET_CHECK_EVALUATION", "refresh", event_specific_data=shape_check), refresh
    )
    last = pipeline.run(config=SweepConfig(groups=[f"{BOT}:1"], rebuild=True).as_run_config()).run_id
    (logs := Path(instance.storage_directory()) / first / "compute_logs").mkdir(parents=True, exist_ok=True)
    before, of_the_quiet, taken = statuses(pipeline), profiles_reported(pipeline, "3"), snapshots(pipeline)
    assert before[0]["style_profiles"] == ["green", "red", "green"]
    assert "FAILED" in before[1].values()
    assert len(profiles_reported(pipeline, "1")) == 2

    (tidying,) = pipeline.tick_schedule("housekeeping_schedule")

    assert tidying.success
    assert run_ids(pipeline) == {red, last, tidying.run_id}
    assert statuses(pipeline) == before
    assert profiles_reported(pipeline, "3") == of_the_quiet
    assert len(profiles_reported(pipeline, "1")) == 1
    assert not logs.parent.exists()
    assert not [*home.dagster.rglob(f"{first}*"), *home.dagster.rglob(f"{refresh}*")]
    assert len(taken - snapshots(pipeline)) >= 2  # the refresh job's, and its plan
    assert all(instance.get_job_snapshot(run.job_snapshot_id) for run in instance.get_runs())

    # What was kept for a status goes too, once a later run has taken its place.
    obstacle.rmdir()
    store(workspace, exchanges(4, group="3", first=8))
    pipeline.run()
    for passed in (False, True):
        instance.report_runless_asset_event(
            dg.AssetCheckEvaluation(dg.AssetKey("reply_shapes"), "shape_schema", passed=passed)
        )
    prune_history(instance, pipeline.definitions, time.time())
    history = instance.event_log_storage.get_asset_check_execution_history(shape_check.asset_check_key, 99)
    assert [each.status.name for each in history if not each.run_id] == ["SUCCEEDED"]
    assert len(instance.all_logs("", dg.DagsterEventType.ASSET_CHECK_EVALUATION)) == 1
    assert red not in run_ids(pipeline)
    assert len(profiles_reported(pipeline, "3")) == 1
    statuses(pipeline)
    assert pipeline.all_green()


def test_recent_and_unfinished_runs_and_other_peoples_stay(workspace, pipeline):
    @dg.asset
    def theirs():
        return None

    instance = pipeline.instance
    others = dg.Definitions([theirs], jobs=[dg.define_asset_job("sweep")])
    for name in ("sweep", "__ASSET_JOB", "sweep"):
        others.resolve_job_def(name).execute_in_process(instance=instance)
    for _ in range(2):
        instance.report_runless_asset_event(dg.AssetMaterialization("theirs"))
    for status in (dg.DagsterRunStatus.NOT_STARTED, dg.DagsterRunStatus.STARTED):
        instance.create_run_for_job(pipeline.definitions.resolve_job_def("refresh"), status=status)
    old, moment = pipeline.run("refresh").run_id, time.time()
    for _ in range(2):
        pipeline.run("refresh")
    pipeline.run(tags={"dagster/partition": f"{BOT}:1"})
    expected = run_ids(pipeline) - {old}

    prune_history(instance, pipeline.definitions, moment)

    assert run_ids(pipeline) == expected
    assert len(instance.fetch_materializations(theirs.key, limit=10).records) == 5


def test_the_file_shrinks_once_it_is_mostly_empty(pipeline, home):
    for size in (2_000_000, 1):
        event = dg.AssetMaterialization("private_messages", metadata={"filler": "x" * size})
        pipeline.instance.report_runless_asset_event(event)

    prune_history(pipeline.instance, pipeline.definitions, time.time())

    assert (home.dagster / "history" / "runs" / "index.db").stat().st_size < 1_000_000


def test_a_chore_that_fails_fails_the_run_but_stops_no_other(workspace, pipeline, home):
    for name in "12":
        (home.group_folder(BOT, name) / "backups").mkdir(parents=True)
    (home.group_folder(BOT, "1") / "backups" / "profiles-v3-20200101000000.json").mkdir()
    (old := home.group_folder(BOT, "2") / "backups" / "profiles-v3-20200101000000.json").touch()

    run = pipeline.run("housekeeping")

    assert not run.success
    assert run.is_node_success("prune_dagster_history")
    assert "profile_backups" in run.failure_data_for_node("prune_by_products").error.message
    assert not old.exists()
