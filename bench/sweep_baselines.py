"""The baselines of `bench.sweep`, each run as a process of its own in the home that the environment names."""

import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import dagster as dg
import psutil

from insight_core.base.home import Home
from resources.instance.opening import prepare_dagster_home


def export(instance: dg.DagsterInstance, file: Path) -> None:
    """Save the events that the sweep wrote."""
    logs = instance.all_logs(instance.get_runs()[-1].run_id, dg.DagsterEventType.ASSET_MATERIALIZATION)
    file.write_text(dg.serialize_value([entry.asset_materialization for entry in logs]), encoding="utf-8")


def replay(instance: dg.DagsterInstance, file: Path) -> None:
    """Write them again from a job that does nothing else."""

    @dg.op
    def write_events() -> Iterator[object]:
        yield from dg.deserialize_value(file.read_text(encoding="utf-8"), list)
        yield dg.Output(None)

    quiet = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
    dg.GraphDefinition("empty", node_defs=[write_events]).to_job().execute_in_process(quiet, instance)


def queue(instance: dg.DagsterInstance, file: Path) -> None:
    """Sweep each group in a run of its own, through the daemon and its queue. Saves wall and CPU seconds."""
    from dagster_graphql import DagsterGraphQLClient

    from insight_core.db.chats import all_groups
    from insight_core.db.progress import update_progress
    from insight_core.workspace import Workspace
    from resources.instance.partition_keys import register

    with Workspace.open(Home.from_environment()) as workspace, workspace.store.write() as connection:
        chats = all_groups(connection)
        for chat in chats:
            update_progress(connection, chat.id, swept_at=1)  # or the sensor would sweep them first
    register(instance, chats)
    up = psutil.Popen([sys.executable, "-m", "insight_cli", "up"], stdout=subprocess.PIPE, text=True)
    try:
        next(line for line in up.stdout if "Ctrl-C" in line)
        time.sleep(20)  # the daemon's own start-up is not part of it
        client = DagsterGraphQLClient("127.0.0.1", workspace.settings.sweep.dagster_port)
        started, cpu_before = time.perf_counter(), _tree_cpu(up)
        runs = [client.submit_job_execution("sweep", tags={"dagster/partition": chat.key}) for chat in chats]
        while instance.get_runs_count(dg.RunsFilter(runs, statuses=[dg.DagsterRunStatus.SUCCESS])) < len(
            runs
        ):
            if instance.get_runs_count(dg.RunsFilter(runs, statuses=[dg.DagsterRunStatus.FAILURE])):
                raise SystemExit("a run failed")
            time.sleep(0.5)
        file.write_text(f"{time.perf_counter() - started} {_tree_cpu(up) - cpu_before}")
    finally:
        up.terminate()
        up.wait()


def _tree_cpu(root: psutil.Process) -> float:
    spent = (process.cpu_times() for process in [root, *root.children(recursive=True)])
    return sum(each.user + each.system + each.children_user + each.children_system for each in spent)


if __name__ == "__main__":
    _, step, path = sys.argv
    with dg.DagsterInstance.from_config(str(prepare_dagster_home(Home.from_environment()))) as opened:
        {"export": export, "replay": replay, "queue": queue}[step](opened, Path(path))
