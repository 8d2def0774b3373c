"""Signs of life from the chat runtime and from Dagster's daemon, for other processes to read."""

from typing import ClassVar

from pydantic import BaseModel

from insight_core.base.health_records import read_record, record_lock, record_path, write_record
from insight_core.base.home import Home

RUNTIME_BEAT_SECONDS = 20
DAEMON_BEAT_SECONDS = 120
_BEATS_MISSED = 5


class AccountHeartbeat(BaseModel):
    problem: str | None
    well_at: float


class RuntimeHeartbeat(BaseModel):
    name: ClassVar[str] = "runtime"

    at: float
    stopped: bool = False  # in good order, because it was told to
    accounts: dict[str, AccountHeartbeat] = {}
    faults: list[str] = []  # other than the accounts' own
    warnings: list[str] = []
    clock_problem: str | None = None

    def is_alive(self, now: float) -> bool:
        return not self.stopped and now - self.at <= _BEATS_MISSED * RUNTIME_BEAT_SECONDS


class DaemonHeartbeat(BaseModel):
    name: ClassVar[str] = "daemon"

    at: float

    def is_alive(self, now: float) -> bool:
        return now - self.at <= _BEATS_MISSED * DAEMON_BEAT_SECONDS


def runtime_heartbeat(home: Home) -> RuntimeHeartbeat | None:
    """None if it has never run here: a home that only learns needs no runtime."""
    return read_record(record_path(home, RuntimeHeartbeat.name), RuntimeHeartbeat)


def daemon_heartbeat(home: Home) -> DaemonHeartbeat | None:
    return read_record(record_path(home, DaemonHeartbeat.name), DaemonHeartbeat)


def beat(home: Home, heartbeat: RuntimeHeartbeat | DaemonHeartbeat) -> None:
    with record_lock(home, heartbeat.name):
        write_record(record_path(home, heartbeat.name), heartbeat)


def expect_heartbeats(home: Home, now: float) -> None:
    """From now on both are missed, even if they never get as far as their first beat."""
    beat(home, runtime_heartbeat(home) or RuntimeHeartbeat(at=now, stopped=True))
    beat(home, DaemonHeartbeat(at=now))


def excuse_daemon(home: Home) -> None:
    record_path(home, DaemonHeartbeat.name).unlink(missing_ok=True)
