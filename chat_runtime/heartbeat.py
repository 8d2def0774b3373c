"""The runtime's heartbeat, which tells other processes how it and its accounts are."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from chat_runtime.platforms.base import Platform
from insight_core.admin.health.heartbeats import (
    RUNTIME_BEAT_SECONDS,
    AccountHeartbeat,
    RuntimeHeartbeat,
    beat,
    runtime_heartbeat,
)
from insight_core.base.clock import DAY
from insight_core.workspace import Workspace

log = logging.getLogger(__name__)


class Heartbeat:
    def __init__(
        self,
        workspace: Workspace,
        platform: Platform,
        faults: Callable[[], list[str]],
        warnings: Callable[[], list[str]],
        clock_problem: Callable[[], str | None],
    ) -> None:
        self._workspace = workspace
        self._platform = platform
        self._faults = faults
        self._warnings = warnings
        self._clock_problem = clock_problem
        # Kept over a restart, or an account that does not come back after a reboot would never be missed.
        before = runtime_heartbeat(workspace.home)
        self._well_at = {bot_id: each.well_at for bot_id, each in before.accounts.items()} if before else {}

    def take(self) -> RuntimeHeartbeat:
        now = self._workspace.clock()
        problems = self._platform.health()
        for bot_id, problem in problems.items():
            self._well_at[bot_id] = self._well_at.get(bot_id, now) if problem else now
        keep_for = self._workspace.settings.alerts.absent_account_days * DAY
        accounts = {
            bot_id: AccountHeartbeat(
                problem=problems.get(bot_id, "not connected since the start"), well_at=at
            )
            for bot_id, at in sorted(self._well_at.items())
            if bot_id in problems or now - at < keep_for
        }
        return RuntimeHeartbeat(
            at=now,
            accounts=accounts,
            faults=self._faults(),
            warnings=self._warnings(),
            clock_problem=self._clock_problem(),
        )

    @asynccontextmanager
    async def beating(self) -> AsyncIterator[None]:
        """It beats from the event loop, so a runtime that hangs counts as down."""
        over = asyncio.Event()

        async def keep_beating() -> None:
            while not over.is_set():
                await asyncio.to_thread(self._write, self.take())
                with suppress(TimeoutError):
                    await asyncio.wait_for(over.wait(), RUNTIME_BEAT_SECONDS)

        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(keep_beating())
            yield
            over.set()
        self._write(self.take().model_copy(update={"stopped": True}))

    def _write(self, heartbeat: RuntimeHeartbeat) -> None:
        try:
            beat(self._workspace.home, heartbeat)
        except OSError as error:  # the bot goes on without it
            log.error("The runtime's sign of life was not written: %s", error)
