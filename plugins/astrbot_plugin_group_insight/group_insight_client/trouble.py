"""Backing off from a failing sidecar, and saying so without flooding the host's log."""

from collections.abc import Callable
from typing import Protocol

Clock = Callable[[], float]

FIRST_PAUSE = 2.0
LONGEST_PAUSE = 60.0
QUIET_SECONDS = 600.0


class Log(Protocol):
    """What the standard logger and NoneBot's loguru have in common."""

    def info(self, message: str, /) -> object: ...

    def warning(self, message: str, /) -> object: ...


class Complaint:
    """One kind of warning, which is logged at most once in QUIET_SECONDS."""

    def __init__(self, log: Log, clock: Clock) -> None:
        self._log = log
        self._clock = clock
        self._quiet_until = float("-inf")

    def make(self, message: str) -> bool:
        if self._clock() < self._quiet_until:
            return False
        self._quiet_until = self._clock() + QUIET_SECONDS
        self._log.warning(f"Group Insight: {message}")
        return True


class Outage:
    """After a failure, `activity` pauses, for twice as long each time that it fails again."""

    def __init__(self, activity: str, log: Log, clock: Clock) -> None:
        self.pause = 0.0
        self._activity = activity
        self._log = log
        self._clock = clock
        self._complaint = Complaint(log, clock)
        self._was_logged = False
        self._paused_until = self._retry_at = float("-inf")

    def admits(self) -> bool:
        """During an outage, only the first caller after each pause may try."""
        if self._clock() < self._retry_at:
            return False
        self._retry_at = self._clock() + self.pause
        return True

    def failed(self, cause: str) -> None:
        if self._clock() < self._paused_until:  # requests that were under way together fail as one
            return
        self.pause = min(self.pause * 2 or FIRST_PAUSE, LONGEST_PAUSE)
        self._paused_until = self._retry_at = self._clock() + self.pause
        self._was_logged |= self._complaint.make(f"{self._activity} is paused: {cause}.")

    def ended(self) -> None:
        if self._was_logged:
            self._log.info(f"Group Insight: {self._activity} has resumed.")
        self.pause, self._was_logged = 0.0, False
        self._paused_until = self._retry_at = float("-inf")
