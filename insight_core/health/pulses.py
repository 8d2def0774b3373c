"""Signs of life from the chat runtime and from Dagster's daemon, for other processes to read."""

from typing import ClassVar

from pydantic import BaseModel

from insight_core.health.records import read_record, record_lock, record_path, write_record
from insight_core.home import Home

RUNTIME_BEAT_SECONDS = 20
DAEMON_BEAT_SECONDS = 120
_BEATS_MISSED = 5


class AccountPulse(BaseModel):
    problem: str | None
    well_at: float


class RuntimePulse(BaseModel):
    name: ClassVar[str] = "runtime"

    at: float
    stopped: bool = False  # in good order, because it was told to
    accounts: dict[str, AccountPulse] = {}
    faults: list[str] = []  # other than the accounts' own
    warnings: list[str] = []

    def is_alive(self, now: float) -> bool:
        return not self.stopped and now - self.at <= _BEATS_MISSED * RUNTIME_BEAT_SECONDS


class DaemonPulse(BaseModel):
    name: ClassVar[str] = "daemon"

    at: float

    def is_alive(self, now: float) -> bool:
        return now - self.at <= _BEATS_MISSED * DAEMON_BEAT_SECONDS


def runtime_pulse(home: Home) -> RuntimePulse | None:
    """None if it has never run here: a home that only learns needs no runtime."""
    return read_record(record_path(home, RuntimePulse.name), RuntimePulse)


def daemon_pulse(home: Home) -> DaemonPulse | None:
    return read_record(record_path(home, DaemonPulse.name), DaemonPulse)


def beat(home: Home, pulse: RuntimePulse | DaemonPulse) -> None:
    with record_lock(home, pulse.name):
        write_record(record_path(home, pulse.name), pulse)


def expect_pulses(home: Home, now: float) -> None:
    """From now on both are missed, even if they never get as far as their first beat."""
    beat(home, runtime_pulse(home) or RuntimePulse(at=now, stopped=True))
    beat(home, DaemonPulse(at=now))


def excuse_daemon(home: Home) -> None:
    record_path(home, DaemonPulse.name).unlink(missing_ok=True)
