"""One real process of the product, forked with its imports done so that a kill cannot fall in start-up."""

import io
import os
import resource
import signal
import sys
import threading
import traceback
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import dagster as dg
from sqlalchemy import Engine, event

from insight_assets.launching import launcher
from insight_cli.app import run_command
from insight_core.base.home import Home
from insight_core.workspace import Workspace
from resources.artifacts import ArtifactFolder
from resources.database import Database
from resources.partitions import group_partitions
from resources.sweep_config import SWEEP_JOB
from sensors.settlement import exposure_settlement

_ROOT = f"{Path(__file__).parents[2]}/"
_PRODUCT = ("insight_core/", "insight_assets/", "insight_cli/", "chat_runtime/", "resources/", "sensors/")
_PLUMBING = ("insight_core/db/", "insight_core/base/home.py", "insight_cli/app.py")
_FILE_EVENTS = {"open", "os.rename", "os.remove", "os.mkdir"}
START_UP = "start-up"


class KillPoint(NamedTuple):
    stage: str
    step: int
    delay: float  # in seconds, so that it also falls inside statements and between them


def stage_of(frame):
    """The innermost of the product's modules that is at work."""
    for each, _ in traceback.walk_stack(frame):
        name = each.f_code.co_filename.removeprefix(_ROOT)
        if each.f_code.co_name == "_find_and_load":  # a late import
            break
        if name.startswith(_PRODUCT) and not name.startswith(_PLUMBING):
            return name
    return START_UP


def count_steps(home, point, report):
    """A step is an SQL statement or commit, ours or Dagster's, or an operation on a file of the home."""
    steps = Counter()

    def kill(thread):
        frames = sys._current_frames()
        report({"killed_in": stage_of(frames.get(thread) or frames[threading.main_thread().ident])})
        os.kill(os.getpid(), signal.SIGKILL)

    def step(*_):
        steps[stage := stage_of(sys._getframe())] += 1
        if point and (stage, steps[stage]) == point[:2]:
            if not point.delay:
                kill(threading.get_ident())
            threading.Timer(point.delay, kill, [threading.get_ident()]).start()

    def on_audit(name, arguments):
        if name in _FILE_EVENTS and str(arguments[0]).startswith(home):
            step()

    for name in ("before_cursor_execute", "commit"):
        event.listen(Engine, name, step)
    sys.addaudithook(on_audit)
    return steps


def settle():
    """One tick of the sensor."""
    database = Database(artifacts=ArtifactFolder(path=os.environ["INSIGHT_HOME"]))
    with dg.build_sensor_context(resources={"database": database}) as context:
        exposure_settlement(context)


def backfill():
    """The run that Dagster's UI launches for every partition."""
    with launcher(Home.from_environment()) as dagster:
        keys = group_partitions.get_partition_keys(dynamic_partitions_store=dagster.instance)
        tags = {"dagster/asset_partition_range_start": keys[0], "dagster/asset_partition_range_end": keys[-1]}
        job = dagster._definitions.resolve_job_def(SWEEP_JOB)
        assert job.execute_in_process(instance=dagster.instance, tags=tags).success


def _stop_the_clock(now):
    opener = Workspace.open

    def open_at(*arguments, **options):
        workspace = opener(*arguments, **options)
        workspace.clock = lambda: now
        return workspace

    Workspace.open = open_at


def main(command, environment, now, point, file_limit, pipe):
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(home := environment["INSIGHT_HOME"])
    _stop_the_clock(now)
    if file_limit is not None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_limit, resource.RLIM_INFINITY))
    # In memory, since the disk may be full.
    sys.stdout, sys.stderr = streams = [io.TextIOWrapper(io.BytesIO(), write_through=True) for _ in range(2)]
    sys.argv = ["insight", *command]
    reporting = threading.Lock()  # never released: the first report is the only one

    def report(outcome):
        reporting.acquire()
        pipe.send(outcome)

    steps, status = count_steps(home, point, report), 0
    try:
        {"settle": settle, "backfill": backfill}.get(command[0], run_command)()
    except SystemExit as stop:
        status = stop.code or 0
    except Exception:  # noqa: BLE001  # as the interpreter would
        traceback.print_exc()
        status = 1
    out, err = (stream.buffer.getvalue().decode() for stream in streams)
    report({"status": status, "out": out, "err": err, "steps": dict(steps)})
    os._exit(status)
