"""A log that a flood of bad input cannot fill."""

import logging
from math import inf

from insight_core.base.clock import Clock

LINES_A_MINUTE = 10

logger = logging.getLogger(__name__)


class ErrorLog:
    """Logs each distinct error once a minute, and only so many of them."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._minute_ends = -inf
        self._logged: set[str] = set()
        self._held_back = 0

    def write(self, line: str) -> None:
        if (now := self._clock()) >= self._minute_ends:
            self._minute_ends = now + 60
            self._logged.clear()
        if line in self._logged or len(self._logged) >= LINES_A_MINUTE:
            self._held_back += 1
            return
        note = f" ({self._held_back} earlier errors not shown)" if self._held_back else ""
        logger.error("%s%s", line, note)
        self._logged.add(line)
        self._held_back = 0
