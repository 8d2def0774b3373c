"""Telling a live run from a killed one, which Dagster's default launcher cannot."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import dagster as dg

from insight_core.base.home import Home

# The instance may also run other people's jobs, which hold no lock.
_HOLDS_LOCK = {"insight/holds_lock": "true"}
_UNFINISHED = [dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING]


def alive(context: dg.AssetExecutionContext, home: Home) -> AbstractContextManager[None]:
    return attending(context.instance, context.run.run_id, home)


@contextmanager
def attending(instance: dg.DagsterInstance, run_id: str, home: Home) -> Iterator[None]:
    """Hold the run's lock, which the system releases if the process is killed."""
    with home.holding(f"run-{run_id}"):
        instance.add_run_tags(run_id, _HOLDS_LOCK)
        yield


def is_attended(run_id: str, home: Home) -> bool:
    return home.is_held(f"run-{run_id}")


def unattended_runs(instance: dg.DagsterInstance, home: Home) -> list[dg.DagsterRun]:
    """Unfinished runs whose lock nobody holds."""
    unfinished = instance.get_runs(dg.RunsFilter(statuses=_UNFINISHED, tags=_HOLDS_LOCK))
    return [run for run in unfinished if not is_attended(run.run_id, home)]
