"""How far this machine's clock is from QQ's, told from the stamps on what arrives.

A lag is our time on arrival less the stamp. One lag says nothing, since a replayed message looks just like
a live one under a clock that is ahead. But a backlog arrives all at once, so its lags differ, while a wrong
clock gives the same lag for as long as it is wrong.
"""

from dataclasses import dataclass

from insight_core.base.clock import DAY

AGREE_SECONDS = 10
_STEADY_SECONDS = 60
_STEADY_COUNT = 3


def _agree(lag: float, other: float | None) -> bool:
    return other is not None and abs(lag - other) <= AGREE_SECONDS


@dataclass
class _Streak:
    lag: float = 0
    since: float = 0
    count: int = 0

    def holds(self, lag: float, now: float) -> bool:
        """Adds a lag, and tells whether it has been the same for long enough."""
        if not (self.count and _agree(lag, self.lag)):
            self.lag, self.since, self.count = lag, now, 0
        self.count += 1
        return self.count >= _STEADY_COUNT and now - self.since >= _STEADY_SECONDS


class Skew:
    def __init__(self) -> None:
        self.seconds = 0.0  # that we are ahead
        self._is_confirmed = False
        self._by_heartbeats: float | None = None
        self._heartbeats, self._messages = _Streak(), _Streak()

    def note_heartbeat(self, stamp: float, now: float) -> None:
        """It is never replayed, but bears the clock of the bridge, such as NapCat, which may be wrong too."""
        if self._heartbeats.holds(lag := now - stamp, now) or self._by_heartbeats is None:
            self._by_heartbeats = lag
            if not self._is_confirmed:
                self._adopt(lag)

    def note_message(self, stamp: float, now: float) -> None:
        is_steady = self._messages.holds(lag := now - stamp, now)
        bears_out_a_guess = not self._is_confirmed and (_agree(lag, self.seconds) or _agree(lag, 0))
        if is_steady or bears_out_a_guess or _agree(lag, self._by_heartbeats):
            self._adopt(lag)
            self._is_confirmed = True
        elif not self._is_confirmed and -DAY < lag < self.seconds:  # nothing arrives before it is said
            self._adopt(lag)

    def _adopt(self, lag: float) -> None:
        if _agree(lag, 0):
            self.seconds = 0
        elif not _agree(lag, self.seconds):
            self.seconds = lag
