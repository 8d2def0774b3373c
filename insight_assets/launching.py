"""Running a job from this process, recorded in the home's Dagster instance like any other run."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import dagster as dg

from insight_assets.definitions import build_definitions
from insight_assets.events import ROW_COUNT
from insight_core.base.errors import SweepError
from insight_core.base.home import Home
from resources.instance.opening import open_instance
from resources.instance.partition_keys import register_bots
from resources.instance.storage_errors import storage_errors
from resources.sweep_config import SHARDED_JOB, SweepConfig

# The CLI reports in its own words; the run's log is in the Dagster UI.
_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


class Launcher:
    def __init__(self, home: Home, instance: dg.DagsterInstance) -> None:
        self.instance = instance
        self._definitions = build_definitions(home)

    def run(
        self, job: str, config: dg.RunConfig | None = None, key: str | None = None
    ) -> dg.ExecuteInProcessResult:
        result = self._execute(job, config.to_config_dict() if config else {}, key)  # type: ignore[no-untyped-call]
        _raise_failure(result.run_id, result.get_step_failure_events())
        return result

    def sweep(self, job: str, config: SweepConfig) -> None:
        if job == SHARDED_JOB:
            self._run_on_workers(config.as_run_config(job))
        else:
            self.run(job, config.as_run_config(job))

    def _run_on_workers(self, config: dg.RunConfig) -> None:
        run_config = config.to_config_dict() | _QUIET  # type: ignore[no-untyped-call]
        try:
            result = dg.execute_job(
                dg.reconstructable(sharded_job), self.instance, run_config, raise_on_error=True
            )
        except dg.DagsterExecutionInterruptedError:
            raise KeyboardInterrupt from None
        _raise_failure(result.run_id, result.get_step_failure_events())

    def run_for_bot(
        self, job: str, bot_id: str, ops: dict[str, dg.Config] | None = None
    ) -> dg.ExecuteInProcessResult:
        register_bots(self.instance, [bot_id])
        return self.run(job, dg.RunConfig(ops=ops), bot_id)

    def run_partition(self, job: str, key: str) -> bool:
        return self._execute(job, {}, key).success

    def _execute(self, job: str, config: dict[str, Any], key: str | None = None) -> dg.ExecuteInProcessResult:
        result = self._definitions.resolve_job_def(job).execute_in_process(
            config | _QUIET, self.instance, partition_key=key, raise_on_error=False
        )
        if any(map(_is_interruption, result.all_events)):
            raise KeyboardInterrupt
        return result


def sharded_job() -> dg.JobDefinition:
    """Each worker calls this to load the job, in its own home."""
    return build_definitions(Home.from_environment()).resolve_job_def(SHARDED_JOB)


def _is_interruption(event: dg.DagsterEvent) -> bool:
    """Ctrl-C fails a step, or between steps only the run."""
    error = getattr(event.event_specific_data, "error", None)
    names = (KeyboardInterrupt.__name__, dg.DagsterExecutionInterruptedError.__name__)
    while error and error.cls_name not in names:
        error = error.cause or error.context
    return error is not None


def _raise_failure(run_id: str, failures: Iterable[dg.DagsterEvent]) -> None:
    for event in failures:
        if _is_interruption(event):
            raise KeyboardInterrupt
        error = event.step_failure_data.error
        cause = error and (error.cause or error).message.strip().partition("\n")[0]
        raise SweepError(f"Run {run_id} failed: {cause}")


def figures_of(result: dg.ExecuteInProcessResult, asset: str) -> dict[str, Any]:
    (materialization,) = result.asset_materializations_for_node(asset)
    for_the_ui = {"preview", ROW_COUNT}
    return {name: entry.value for name, entry in materialization.metadata.items() if name not in for_the_ui}


@contextmanager
def launcher(home: Home) -> Iterator[Launcher]:
    with storage_errors(), open_instance(home) as instance:
        yield Launcher(home, instance)
