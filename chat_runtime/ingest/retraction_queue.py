"""Applying recalls beside the recorder: one may wait for its group's lock, or fail in a broken folder."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from insight_core.base.errors import StoreError, describe
from insight_core.base.messages.events import RecallEvent

log = logging.getLogger(__name__)

_THREADS = 4
_FIRST_PAUSE = 1
_LONGEST_PAUSE = 60


class RetractionQueue:
    def __init__(self, apply: Callable[[RecallEvent], None], limit: int) -> None:
        self._apply = apply
        self._tasks: set[asyncio.Task[None]] = set()
        self._slots = asyncio.Semaphore(limit)
        self._threads = ThreadPoolExecutor(_THREADS, "recall")
        self._failing: dict[object, str] = {}

    @property
    def problem(self) -> str | None:
        return next(iter(self._failing.values()), None)

    async def start(self, event: RecallEvent) -> asyncio.Future[str | None]:
        """The future ends with None, or with what is wrong in the group. It waits out a database outage.

        Either way the recall is tried until it works, or the process ends.
        """
        await self._slots.acquire()
        outcome: asyncio.Future[str | None] = asyncio.get_running_loop().create_future()
        outcome.add_done_callback(lambda _: self._slots.release())
        task = asyncio.create_task(self._persist(event, outcome))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return outcome

    async def _persist(self, event: RecallEvent, outcome: asyncio.Future[str | None]) -> None:
        pause, loop = _FIRST_PAUSE, asyncio.get_running_loop()
        while error := await loop.run_in_executor(self._threads, self._attempt, event):
            problem = f"A recall is still to be applied: {describe(error)}"
            if problem not in self._failing.values():
                log.error("%s", problem)
            self._failing[outcome] = problem
            if type(error) is not StoreError:
                pause = min(2 * pause, _LONGEST_PAUSE)
                if not outcome.done():
                    outcome.set_result(problem)
            await asyncio.sleep(pause)
        self._failing.pop(outcome, None)
        if not outcome.done():
            outcome.set_result(None)

    def _attempt(self, event: RecallEvent) -> Exception | None:
        try:
            self._apply(event)
        except Exception as error:  # noqa: BLE001  # reported and retried, apart from the other groups
            return error
        return None
