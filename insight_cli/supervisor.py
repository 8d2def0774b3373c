"""Starting child processes, keeping them up, and leaving none behind."""

import signal
import socket
import sys
import time
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from subprocess import DEVNULL, PIPE, Popen
from typing import Self

from insight_cli import process_cleanup
from insight_cli.output import complain
from insight_core.base.errors import InsightError

_START_SECONDS = 180
_POLL_SECONDS = 0.5
_FIRST_PAUSE, _LONGEST_PAUSE = 1, 300
_STEADY_SECONDS = 120


@dataclass(frozen=True)
class Service:
    name: str
    command: list[str]
    port: int | None = None  # it is ready once this loopback port answers


@dataclass
class _Child:
    service: Service
    process: Popen[bytes]
    started_at: float
    pause: int = 0  # before its latest restart
    restart_at: float | None = None


def next_pause(last_pause: int, lived: float) -> int:
    """It doubles in a crash loop, as each start costs seconds of CPU. There is no last try."""
    return (
        _FIRST_PAUSE if lived >= _STEADY_SECONDS else min(max(_FIRST_PAUSE, 2 * last_pause), _LONGEST_PAUSE)
    )


class Supervisor:
    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = environment
        self._mark = uuid.uuid4().hex
        self._children: list[_Child] = []

    def __enter__(self) -> Self:
        for stop in _stop_signals():
            signal.signal(stop, signal.default_int_handler)
        self._reaper = self._spawn_reaper()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_exception: object) -> bool:
        for stop in _stop_signals():
            signal.signal(stop, signal.SIG_IGN)  # a second Ctrl-C must not orphan the rest
        process_cleanup.end_marked(self._mark)
        for child in self._children:
            child.process.poll()
        self._reaper.communicate()
        return kind is KeyboardInterrupt

    def start(self, service: Service) -> None:
        process = self._spawn(service)
        self._children.append(_Child(service, process, time.monotonic()))
        deadline = time.monotonic() + _START_SECONDS
        while service.port and not _answers(service.port):
            if process.poll() is not None or time.monotonic() > deadline:
                raise InsightError(f"The {service.name} did not start; its output is above.")
            time.sleep(0.2)

    def watch(self) -> None:
        """Restart whatever dies, until interrupted."""
        while True:
            time.sleep(_POLL_SECONDS)
            if self._reaper.poll() is not None:
                self._reaper = self._spawn_reaper()
            for child in self._children:
                if child.restart_at is None and (status := child.process.poll()) is not None:
                    # What it started may hold its port, or a lock.
                    process_cleanup.end_marked(self._mark_of(child.service))
                    self._put_off(child, f"stopped with status {status}")
                elif child.restart_at is not None and time.monotonic() >= child.restart_at:
                    self._restart(child)

    def _put_off(self, child: _Child, cause: str) -> None:
        child.pause = next_pause(child.pause, time.monotonic() - child.started_at)
        child.restart_at = time.monotonic() + child.pause
        complain(f"The {child.service.name} {cause}. Restarting it in {child.pause} s.")

    def _restart(self, child: _Child) -> None:
        child.started_at, child.restart_at = time.monotonic(), None
        try:
            child.process = self._spawn(child.service)
        except OSError as error:  # no reason to stop the others
            self._put_off(child, f"could not be started ({error.strerror})")

    def _mark_of(self, service: Service) -> str:
        return f"{self._mark}/{service.name}/"

    def _spawn(self, service: Service) -> Popen[bytes]:
        marked = {**self._environment, process_cleanup.MARK: self._mark_of(service)}
        return Popen(service.command, env=marked, stdin=DEVNULL)

    def _spawn_reaper(self) -> Popen[bytes]:
        command = [sys.executable, "-P", "-m", process_cleanup.__name__, self._mark]
        return Popen(command, stdin=PIPE, start_new_session=True)


def _stop_signals() -> list[int]:
    """Also a closed terminal and Ctrl-Break, where the system has them, unless `nohup` says to go on."""
    optional = (getattr(signal, name) for name in ("SIGHUP", "SIGBREAK") if hasattr(signal, name))
    heeded = (each for each in optional if signal.getsignal(each) is not signal.SIG_IGN)
    return [signal.SIGINT, signal.SIGTERM, *heeded]


def _answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
