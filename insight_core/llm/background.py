"""Calls that nobody is waiting for: concurrent, retried, and given up early in an outage."""

import asyncio
from collections.abc import Callable

from tenacity import RetryCallState

from insight_core.base.errors import BudgetSpent, Denied, LlmError, Rejected, Unavailable, UnusableAnswer
from insight_core.llm.budget import Purpose
from insight_core.llm.client import Prompt
from insight_core.llm.gate import Gate
from insight_core.llm.retrying import retrying

_ATTEMPTS = 3
_LONGEST_WAIT = 30


class BackgroundCalls:
    """One run's calls for one purpose.

    Requests go one at a time until one succeeds, and again after any fails, so that a bad key costs
    one request and an outage `max_wasted_requests`.
    """

    def __init__(self, gate: Gate, purpose: Purpose) -> None:
        self.stopped: LlmError | None = None  # once set, every call raises it and sends nothing
        self.succeeded = 0
        self._gate = gate
        self._purpose = purpose
        self._wasted_in_a_row = 0
        self._in_flight = 0
        self._turn = asyncio.Condition()

    async def ask[T](self, prompt: Prompt, parse: Callable[[str], T], group_id: str) -> T:
        """`parse` raises UnusableAnswer to have the request sent again."""
        attempts = retrying(self._gate, self._gives_up, _LONGEST_WAIT)
        return await attempts(self._ask_once, prompt, parse, group_id)

    async def _ask_once[T](self, prompt: Prompt, parse: Callable[[str], T], group_id: str) -> T:
        async with self._turn:
            await self._turn.wait_for(self._has_room)
            if self.stopped:
                raise self.stopped
            self._in_flight += 1
        try:
            result = parse(await self._gate.ask(self._purpose, prompt, group_id))
        except (BudgetSpent, Denied) as error:
            self.stopped = error
            raise
        except (Rejected, Unavailable, UnusableAnswer) as error:
            self._wasted_in_a_row += 1
            if self._wasted_in_a_row >= self._gate.settings.max_wasted_requests:
                self.stopped = Unavailable(str(error))
            raise
        else:
            self.succeeded += 1
            self._wasted_in_a_row = 0
            return result
        finally:
            async with self._turn:
                self._in_flight -= 1
                self._turn.notify_all()

    def _has_room(self) -> bool:
        healthy = self.succeeded and not self._wasted_in_a_row
        return self._in_flight < (self._gate.settings.concurrency if healthy else 1)

    def _gives_up(self, state: RetryCallState) -> bool:
        return self.stopped is not None or state.attempt_number >= _ATTEMPTS
