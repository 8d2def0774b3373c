"""Sweeps on real workers, with Redis and PostgreSQL."""

import os
import shutil
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import dagster as dg
import pytest

from insight_assets.launching import launcher, sharded_job
from insight_cli.options import chosen_groups
from insight_cli.sweep import run_sweep
from insight_core.base.errors import SettingsError, SweepError
from insight_core.base.home import Home
from insight_core.base.settings import load_settings
from insight_core.pipeline.stage import Cadence
from insight_core.pipeline.stages import STAGES, with_cadence
from insight_core.pipeline.workers import broker_url
from insight_core.workspace import Workspace
from tests.support.chat import BOT, exchanges, group, store
from tests.support.learned import counts
from tests.support.pipeline import Pipeline
from tests.support.scripted_onebot import wait_until
from tests.support.workers import PASSWORD, Redis, steps_taken, workers

GROUPS = "1234"


@pytest.fixture
def broker():
    if not shutil.which("redis-server"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("redis-server is not installed")
    with Redis() as server:
        yield server


@pytest.fixture
def shared(home, broker, postgres):
    """Opens a home that is set up for workers, with 24 pairs in each group."""
    home.settings_file.write_text(
        f'database_url = "{postgres.new_database()}"\n[workers]\nbroker_url = "{broker.url}"\nshards = 2\n'
    )
    return lambda: with_chat(Workspace.open(home))


@pytest.fixture
def pipeline(home, shared):
    with launcher(home) as opened:
        yield Pipeline(home, opened.instance)


def with_chat(workspace):
    for name in GROUPS:
        store(workspace, exchanges(24, group=name))
    return workspace


def sweep(workspace):
    run_sweep(workspace, chosen_groups(workspace, None))


def files(home):
    found = (path for path in home.groups.rglob("*") if path.is_file())
    return {path.relative_to(home.groups): path.read_bytes() for path in found}


def test_two_workers_write_the_files_of_one_process_within_a_binding_budget(
    shared, pipeline, broker, llm, home, tmp_path, monkeypatch, capfd
):
    # One request at a time, so that the same groups get the budget's last ones in both homes.
    settings = llm.environment | {"INSIGHT_BUDGET__LABEL": "6", "INSIGHT_LLM__CONCURRENCY": "1"}
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    with with_chat(Workspace.open(Home(tmp_path / "alone"))) as alone:
        sweep(alone)
    llm.requests.clear()

    with shared() as workspace, workers(broker, 2) as running:
        sweep(workspace)
        assert sorted(counts(workspace, name)[0] for name in GROUPS) == [8, 8, 16, 16]
    assert len(llm.requests) == 6
    assert files(home) == files(alone.home) != {}
    for asset in set(STAGES) - with_cadence(Cadence.EXPERIMENT) - with_cadence(Cadence.REQUEST):
        assert pipeline.colours(asset) == ["green"] * 4

    (run,) = pipeline.instance.get_runs()
    taken = steps_taken(pipeline.instance, run.run_id)
    assert {worker for _, worker in taken} == set(running)
    assert Counter(step.partition("[")[0] for step, _ in taken) == {
        "plan_shards": 1,
        "pair_shard": 2,
        "ask_llm": 1,
        "build_shard": 2,
        "finish_shards": 1,
    }
    check = dg.AssetCheckKey(dg.AssetKey("style_profiles"), "profile_schema")
    assert pipeline.instance.get_latest_asset_check_evaluation_record(check).status.name == "SUCCEEDED"
    told = [
        run,
        pipeline.instance.all_logs(run.run_id),
        pipeline.instance.get_job_snapshot(run.job_snapshot_id),
    ]
    assert PASSWORD not in repr([told, capfd.readouterr()])


def test_a_scheduled_sweep_outlives_a_killed_worker_and_retries_a_broken_group(
    shared, pipeline, broker, home
):
    def has_first_shard():
        taken = [steps_taken(pipeline.instance, run.run_id) for run in pipeline.instance.get_runs()]
        return [worker for steps in taken for step, worker in steps if step == "build_shard[1]"]

    obstacle = home.group_folder(BOT, "2") / "profiles.json"
    obstacle.mkdir(parents=True)
    with shared() as workspace, workers(broker, 2) as running, ThreadPoolExecutor() as background:
        schedule = pipeline.definitions.resolve_schedule_def("sweep_schedule")
        resources = pipeline.definitions.resources
        with dg.build_schedule_context(pipeline.instance, datetime.now(UTC), resources=resources) as context:
            (request,) = schedule.evaluate_tick(context).run_requests
        assert (
            schedule.job_name
            == pipeline.definitions.resolve_sensor_def("new_groups").job_name
            == "sharded_sweep"
        )

        # The first shard has groups 1 and 3, so it stalls half done.
        with workspace.lock(group(workspace, "3")):
            job = dg.reconstructable(sharded_job)
            run = background.submit(dg.execute_job, job, pipeline.instance, request.run_config)
            wait_until(lambda: (home.group_folder(BOT, "1") / "profiles.json").exists() or run.done(), 300)
            (victim,) = has_first_shard()
            running[victim].kill()
            running[victim].wait()
        assert run.result(300).success
        assert sorted(has_first_shard()) == sorted(running)
        assert [counts(workspace, name)[1] for name in GROUPS] == [0] * 4

        assert pipeline.colours() == ["green", None, "green", "green"]
        assert [retry.success for retry in pipeline.tick_sensor("failed_partitions")] == [False]
        assert pipeline.colours() == ["green", "red", "green", "green"]
        obstacle.rmdir()
        with pytest.MonkeyPatch.context() as only_here, pytest.raises(SweepError, match="has another budget"):
            only_here.setenv("INSIGHT_BUDGET__LABEL", "1")
            sweep(workspace)
        sweep(workspace)
    assert pipeline.all_green()


def test_a_sweep_says_what_is_wrong_with_the_broker_or_a_worker(shared, broker, home, tmp_path, monkeypatch):
    monkeypatch.setenv("INSIGHT_WORKERS__PATIENCE_SECONDS", "0.1")
    with shared() as workspace:
        with pytest.raises(SweepError, match="No worker is listening"):
            sweep(workspace)
        monkeypatch.delenv("INSIGHT_WORKERS__PATIENCE_SECONDS")

        copy = shutil.copytree(home.root, tmp_path / "copy")
        with workers(broker, 1, os.environ | {"INSIGHT_HOME": str(copy)}) as running:
            with pytest.raises(SweepError, match=f"data folder of {min(running)} is not the shared"):
                sweep(workspace)
            assert files(home) == files(Home(copy)) == {}

        broker.stop()
        with pytest.raises(SweepError, match=f"Cannot use the broker at 127.0.0.1:{broker.port}") as raised:
            sweep(workspace)
    assert PASSWORD not in str(raised.value)


def test_workers_need_postgresql_and_the_extra(home, monkeypatch):
    def problem():
        with pytest.raises(SettingsError) as raised:
            broker_url(home, load_settings(home))
        return str(raised.value)

    assert "Set workers.broker_url" in problem()
    monkeypatch.setenv("INSIGHT_WORKERS__BROKER_URL", "redis://broker.invalid")
    assert "cannot share SQLite" in problem()
    monkeypatch.setenv("INSIGHT_DATABASE_URL", "postgresql://database.invalid/insight")
    monkeypatch.setitem(sys.modules, "dagster_celery", None)
    assert 'pip install ".[celery]"' in problem()


@pytest.mark.parametrize(
    "url",
    ["amqp://:hush@host", "redis://:hush/x@host", "redis://:12#hush@host", "redis://host?password=hush"],
)
def test_a_bad_broker_url_is_refused_unquoted(home, monkeypatch, url):
    monkeypatch.setenv("INSIGHT_WORKERS__BROKER_URL", url)
    with pytest.raises(SettingsError, match=r"workers\.broker_url: use redis://") as raised:
        load_settings(home)
    assert "hush" not in str(raised.value)


def test_a_default_home_imports_no_celery():
    loaded = "import sys, insight_cli.app, insight_assets.launching, insight_assets.definitions as d;"
    loaded += "d.defs(); print(*{name.partition('.')[0] for name in sys.modules})"
    names = subprocess.run([sys.executable, "-c", loaded], capture_output=True, text=True, check=True).stdout
    assert "dagster" in names.split()
    assert not {"celery", "dagster_celery", "kombu", "redis"} & set(names.split())
