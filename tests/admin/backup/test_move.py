from contextlib import closing

import psycopg2
import pytest
from dagster import AssetKey

from insight_core.admin.backup import moving
from insight_core.admin.erasure import forget
from insight_core.base.errors import InputError
from insight_core.base.settings import load_settings
from insight_core.workspace import Workspace
from resources.instance.moving import DagsterMove
from resources.instance.opening import open_instance
from resources.sweep_config import SweepConfig
from tests.support.chat import BOT, exchanges, store
from tests.support.forgetting import MEMBER, files_naming
from tests.support.pipeline import Pipeline
from tests.support.storage import all_rows, archives_naming


def move(workspace, address):
    workspace.store.close()
    return moving.move(workspace.home, address, DagsterMove(workspace.home, moving.target_url(address)))


def history(home):
    with open_instance(home) as instance:
        runs = {
            run.run_id: (run.status, run.tags, sorted(map(repr, instance.all_logs(run.run_id))))
            for run in instance.get_runs()
        }
        reports = instance.fetch_materializations(AssetKey("style_profiles"), limit=100).records
        return Pipeline(home, instance).colours(), runs, reports


def test_the_store_and_dagsters_history_move_and_go_on(workspace, home, postgres, insight):
    (obstacle := home.group_folder(BOT, "2") / "profiles.json").unlink()
    obstacle.mkdir()
    with open_instance(home) as instance:
        pipeline = Pipeline(home, instance)
        pipeline.run(config=SweepConfig(groups=["1", "2", "3"], rebuild=True).as_run_config())
        instance.delete_run(pipeline.run("refresh", tags={"left": "behind"}).run_id)
        pipeline.tick_sensor("failed_partitions")
    rows, before = all_rows(workspace), history(home)
    assert before[0] == ["green", "red", "green"]
    workspace.store.close()

    said = insight("move", postgres.new_database().replace("insight@", "insight:hunter2@")).stdout

    assert "Moved" in said and "hunter2" not in said
    assert list(home.root.rglob("*.db*")) == []
    assert history(home) == before
    with Workspace.open(home) as moved:
        assert moved.store.file is None
        assert all_rows(moved) == rows
        obstacle.rmdir()
        store(moved, exchanges(2, group="4"))
        insight("sweep", "--group", "2")
        assert history(home)[0] == ["green"] * 3
        forget(moved, MEMBER)
    assert list(home.backups.iterdir())
    assert archives_naming(home) == files_naming(home) == set()


class Killed(BaseException):
    pass


def test_a_move_cut_short_at_each_step_loses_nothing_and_is_finished(open_workspace, home, postgres):
    workspace, address = open_workspace(), postgres.new_database()

    def die(*_arguments):
        raise Killed

    # In the transaction, after its commit, and after the setting has changed.
    for number, step in enumerate(
        [(DagsterMove, "copy"), (moving, "edit_settings"), (moving, "sqlite_files")]
    ):
        assert load_settings(home).database_url is None
        store(workspace, exchanges(2, group=str(number)))
        rows = all_rows(workspace)
        with pytest.MonkeyPatch.context() as patch, pytest.raises(Killed):
            patch.setattr(*step, die)
            move(workspace, address)
        assert all_rows(workspace) == rows
    move(workspace, address)
    assert not home.database_file.exists()
    with Workspace.open(home) as moved:
        assert all_rows(moved) == rows
    with pytest.raises(InputError, match="already on postgresql"):
        move(workspace, address)


def test_what_would_lose_data_is_refused(open_workspace, home, postgres, monkeypatch):
    workspace, address = open_workspace(), postgres.new_database()
    store(workspace, exchanges(2))
    rows = all_rows(workspace)
    with closing(psycopg2.connect(address)) as connection:
        connection.autocommit = True
        connection.cursor().execute("CREATE TABLE runs AS SELECT 1")
    with pytest.raises(InputError, match="holds data, in the table runs"):
        move(workspace, address)
    with pytest.raises(InputError, match="URL must be"):
        move(workspace, "sqlite:///other.db")
    with home.lock("up"), pytest.raises(InputError, match="`insight up` is running"):
        move(workspace, address)
    with Workspace.open(home), pytest.raises(InputError, match="Another program"):
        move(workspace, address)
    monkeypatch.setenv("INSIGHT_DATABASE_URL", f"sqlite:///{home.database_file}")
    with pytest.raises(InputError, match="INSIGHT_DATABASE_URL"):
        move(workspace, address)
    assert all_rows(workspace) == rows
    assert not home.settings_file.exists()
