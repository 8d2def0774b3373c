"""Telling a live run or worker from a killed one, which Dagster's default launcher cannot."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

import dagster as dg
from filelock import Timeout

from insight_core.base.home import Home

# The instance may also run other people's jobs, which hold no lock.
_HOLDS_LOCK = {"insight/holds_lock": "true"}
_UNFINISHED = [dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING]


def alive(context: dg.AssetExecutionContext, home: Home) -> AbstractContextManager[None]:
    return attending(context.instance, context.run.run_id, home)


@contextmanager
def attending(instance: dg.DagsterInstance, run_id: str, home: Home) -> Iterator[None]:
    """Hold the run's lock, which the system releases if the process is killed."""
    with holding(home, f"run-{run_id}"):
        instance.add_run_tags(run_id, _HOLDS_LOCK)
        yield


def is_attended(run_id: str, home: Home) -> bool:
    return is_held(home, f"run-{run_id}")


def unattended_runs(instance: dg.DagsterInstance, home: Home) -> list[dg.DagsterRun]:
    """Unfinished runs whose lock nobody holds."""
    unfinished = instance.get_runs(dg.RunsFilter(statuses=_UNFINISHED, tags=_HOLDS_LOCK))
    return [run for run in unfinished if not is_attended(run.run_id, home)]


def is_held(home: Home, name: str) -> bool:
    with suppress(Timeout), holding(home, name, blocking=False):
        return False
    return True


@contextmanager
def holding(home: Home, name: str, *, blocking: bool = True) -> Iterator[None]:
    """For a lock whose name is never used again, so that its file can go."""
    lock = home.lock(name)
    with lock.acquire(blocking=blocking):
        yield
    with suppress(PermissionError):  # on Windows, while the sensor has it open
        Path(lock.lock_file).unlink(missing_ok=True)
