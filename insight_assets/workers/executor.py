"""Dagster's Celery executor, which by itself waits for ever on a step that no living worker has.

Run monitoring cannot help: it watches a run's own process, which lives on. So the task is watched, through
Celery's `task_cls`, and Dagster's loop is left as it is.
"""

import json
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import dagster as dg
from celery import Task, states
from celery.exceptions import TaskRevokedError
from celery.result import AsyncResult, denied_join_result
from dagster_celery.executor import CeleryExecutor

from insight_assets.workers.broker import CELERY_SETTINGS, connected, roll_call
from insight_core.base.errors import SweepError
from insight_core.base.home import Home
from insight_core.base.settings import Settings
from insight_core.pipeline.workers import common_ground
from resources.instance.liveness import attending
from resources.sweep_config import COMMON_GROUND_TAG

# A step that kills its worker, as by running out of memory, must not go on to kill them all.
_ATTEMPTS = 2


class WorkerExecutor(CeleryExecutor):
    def __init__(self, home: Home, settings: Settings, url: str) -> None:
        retries = CeleryExecutor.for_cli().retries
        super().__init__(retries, broker=url, backend=url, config_source=CELERY_SETTINGS)  # type: ignore[no-untyped-call]
        self._home = home
        self._settings = settings

    def execute(self, plan_context: Any, execution_plan: Any) -> Iterator[dg.DagsterEvent]:
        instance, run_id = plan_context.instance, plan_context.run_id
        with attending(instance, run_id, self._home), connected(self.broker) as app:
            roll_call(app, self._home, self._settings.workers.patience_seconds)
            ground = json.dumps(common_ground(self._home, self._settings))
            instance.add_run_tags(run_id, {COMMON_GROUND_TAG: ground})
            self._log = plan_context.log
            warnings.filterwarnings("ignore", "Task name .* is already registered")  # anew for each step
            yield from super().execute(plan_context, execution_plan)  # type: ignore[no-untyped-call]

    def app_args(self) -> dict[str, Any]:
        watched = partial(_WatchedStep, self._home, self._settings.workers.patience_seconds, self._log)

        class WatchedTask(Task):  # type: ignore[misc]
            def apply_async(self, args: object, kwargs: dict[str, Any], **options: object) -> _WatchedStep:
                (step,) = kwargs["execute_step_args_packed"]["step_keys_to_execute"]
                return watched(step, partial(super().apply_async, args, kwargs, **options))

        return {**super().app_args(), "task_cls": WatchedTask}  # type: ignore[no-untyped-call]


@dataclass
class _WatchedStep:
    """Stands in for Celery's result in Dagster's loop, and sends the step again if it is lost."""

    _home: Home
    _patience: float
    _log: dg.DagsterLogManager
    _key: str
    _send: Callable[[], AsyncResult]
    _attempts: int = 0
    _revoked: bool = False

    def __post_init__(self) -> None:
        self._attempt()

    def ready(self) -> bool:
        if self._revoked or self._result.ready():
            return True
        if cause := self._why_lost():
            if self._attempts == _ATTEMPTS:
                raise SweepError(f"{self._key} was lost again: {cause}. The next sweep takes up its work.")
            self._log.warning(f"{self._key} is sent again: {cause}.")
            self._attempt()
        return False

    def get(self) -> Any:
        if self._revoked:
            raise TaskRevokedError
        events = self._result.get()
        self._result.forget()
        return events

    def revoke(self) -> None:
        """The run ends at once. A worker finishes the step that it has."""
        self._result.revoke()
        self._revoked = True

    def _attempt(self) -> None:
        self._attempts += 1
        # The loop polls. A subscription to the result would only stall the exit once Redis is down.
        with denied_join_result():
            self._result = self._send()
        self._next_roll_call = time.monotonic() + self._patience

    def _why_lost(self) -> str | None:
        app = self._result.app
        task = app.backend.get_task_meta(self._result.id)
        if task["status"] == states.STARTED:
            name = task["result"]["hostname"]
            gone = not self._home.is_held(name) and not self._result.ready()
            return f"{name} is gone" if gone else None
        if task["status"] != states.PENDING or time.monotonic() < self._next_roll_call:
            return None
        with app.connection_for_write() as connection:
            queued = connection.default_channel.queue_declare(app.conf.task_default_queue).message_count
        roll_call(app, self._home, self._patience)  # meanwhile, a step that was just taken starts
        self._next_roll_call = time.monotonic() + self._patience
        return "the broker no longer has it" if not queued and self._result.state == states.PENDING else None
