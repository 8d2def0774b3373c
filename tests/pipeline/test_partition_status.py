"""One run reports many partitions by hand. These tests hold Dagster to the statuses that this relies on."""

import os
import subprocess
import sys

import pytest
from dagster import AssetKey

from insight_core.pipeline.stages import STAGES
from tests.support.chat import BOT

RANGE = {"dagster/asset_partition_range_start": f"{BOT}:1", "dagster/asset_partition_range_end": f"{BOT}:3"}


@pytest.fixture
def obstacle(home):
    """A folder where group 2 has to write."""
    return home.group_folder(BOT, "2") / "profiles.json"


@pytest.mark.parametrize("flags", [[], ["--rebuild"]])
def test_a_sweep_turns_only_the_broken_group_red(workspace, pipeline, insight, obstacle, flags):
    obstacle.mkdir(parents=True)
    assert f"{BOT}:2 failed" in insight("sweep", *flags, status=1).stderr
    assert pipeline.colours() == ["green", "red", "green"]
    obstacle.rmdir()
    assert pipeline.run().success
    assert pipeline.all_green()


def test_a_ranged_backfill_turns_only_the_broken_group_red(workspace, pipeline, obstacle, with_llm):
    pipeline.run()
    obstacle.unlink()
    obstacle.mkdir()
    assert not pipeline.run(tags=RANGE).success
    assert pipeline.colours() == ["green", "red", "green"]
    assert pipeline.tick_sensor("failed_partitions") == []
    obstacle.rmdir()
    assert len(pipeline.run(tags=RANGE).get_asset_materialization_events()) == 3 * len(STAGES) + 1
    assert pipeline.all_green()
    assert with_llm.requests == []


def test_the_sensor_retries_a_failed_group_once(workspace, pipeline, obstacle):
    obstacle.mkdir(parents=True)
    assert pipeline.run().success
    assert pipeline.colours() == ["green", None, "green"]
    assert [run.success for run in pipeline.tick_sensor("failed_partitions")] == [False]
    assert pipeline.colours() == ["green", "red", "green"]
    pipeline.run()
    assert pipeline.tick_sensor("failed_partitions") == []


def test_a_backfill_of_one_asset_reports_only_that_asset(workspace, pipeline):
    pipeline.run()
    run = pipeline.run("__ASSET_JOB", tags=RANGE, asset_selection=[AssetKey("style_profiles")])
    assert [event.asset_key for event in run.get_asset_materialization_events()] == [
        AssetKey("style_profiles")
    ] * 3
    assert run.success


def test_all_of_a_group_can_be_materialized_in_one_run(workspace, pipeline, home):
    pipeline.instance.add_dynamic_partitions("groups", [f"{BOT}:1"])
    command = [
        "asset",
        "materialize",
        "-m",
        "insight_assets.definitions",
        "--select",
        'not key:"memory_events"+',
    ]
    done = subprocess.run(
        [sys.executable, "-m", "dagster", *command, "--partition", f"{BOT}:1"],
        env=os.environ | {"DAGSTER_HOME": str(home.dagster)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert [pipeline.colours(asset) for asset in STAGES] == [["green"]] * len(STAGES), done.stderr
    for name in ("reply_link_model", "fleet_verdict"):
        assert pipeline.instance.fetch_materializations(AssetKey(name), 1).records
