"""Dagster's Celery executor, which by itself waits for ever on a step that no living worker has."""

import json
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import dagster as dg
from celery import Celery, states
from celery.exceptions import TaskRevokedError
from celery.result import AsyncResult, denied_join_result
from dagster_celery.core_execution_loop import core_celery_execution_loop
from dagster_celery.executor import CeleryExecutor, _submit_task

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
            yield from core_celery_execution_loop(plan_context, execution_plan, self._submit)

    def _submit(self, app: Celery, context: Any, step: Any, *routing: object) -> _WatchedStep:
        send = partial(_submit_task, app, context, step, *routing)
        return _WatchedStep(step.key, send, self._home, self._settings.workers.patience_seconds, context.log)


class _WatchedStep:
    """Stands in for Celery's result in Dagster's loop, and sends the step again if it is lost."""

    def __init__(
        self,
        key: str,
        send: Callable[[], AsyncResult],
        home: Home,
        patience: float,
        log: dg.DagsterLogManager,
    ) -> None:
        self._key = key
        self._send = send
        self._home = home
        self._patience = patience
        self._log = log
        self._attempts = 0
        self._revoked = False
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
        with denied_join_result(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Task name .* is already registered")  # anew for each step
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
