"""Telling a live run from a killed one, which Dagster's default launcher cannot."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import dagster as dg
from filelock import Timeout

from insight_core.home import Home

# The instance may also run other people's jobs, which hold no lock.
_HOLDS_LOCK = {"insight/holds_lock": "true"}
_UNFINISHED = [dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING]


@contextmanager
def alive(context: dg.AssetExecutionContext, home: Home) -> Iterator[None]:
    """Hold the run's lock, which the system releases if the process is killed."""
    with _run_lock(home, context.run.run_id, blocking=True):
        context.instance.add_run_tags(context.run.run_id, _HOLDS_LOCK)
        yield


def unattended_runs(instance: dg.DagsterInstance, home: Home) -> list[dg.DagsterRun]:
    """Unfinished runs whose lock nobody holds."""
    found = []
    for run in instance.get_runs(dg.RunsFilter(statuses=_UNFINISHED, tags=_HOLDS_LOCK)):
        with suppress(Timeout), _run_lock(home, run.run_id, blocking=False):
            found.append(run)
    return found


@contextmanager
def _run_lock(home: Home, run_id: str, *, blocking: bool) -> Iterator[None]:
    lock = home.lock(f"run-{run_id}")
    with lock.acquire(blocking=blocking):
        yield
    with suppress(PermissionError):  # on Windows, while the sensor has it open
        Path(lock.lock_file).unlink(missing_ok=True)
