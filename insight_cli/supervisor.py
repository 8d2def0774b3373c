"""Starting child processes, keeping them up, and leaving none behind."""

import signal
import socket
import subprocess
import sys
import time
import uuid
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from subprocess import DEVNULL, PIPE, Popen
from typing import Any, Self

import psutil

from insight_cli import process_cleanup
from insight_cli.output import complain
from insight_cli.process_cleanup import is_alive
from insight_cli.relay import Relay
from insight_core.base.errors import InsightError

_START_SECONDS = 180
_POLL_SECONDS = 0.5
_FIRST_PAUSE, _LONGEST_PAUSE = 1, 300
_STEADY_SECONDS = 120

# Away from the terminal, so that Ctrl-C or its closing reaches only this process, which stops the rest.
_APART: dict[str, Any]
if sys.platform == "win32":
    _APART = {"creationflags": subprocess.CREATE_NO_WINDOW}
else:
    _APART = {"start_new_session": True}


@dataclass(frozen=True)
class Service:
    name: str
    command: list[str]
    port: int | None = None  # it is ready once this loopback port answers
    is_proxy: bool = False  # for a child of its own, which it would never start again
    drains: bool = False  # it stops when its input closes: see `process_cleanup`

    def is_ready(self) -> bool:
        with socket.socket() as probe:
            return self.port is None or probe.connect_ex(("127.0.0.1", self.port)) == 0


@dataclass
class _Child:
    service: Service
    process: Popen[bytes]
    started_at: float
    pause: int = 0  # before its latest restart
    restart_at: float | None = None
    relay: Relay = field(default_factory=Relay)
    proxied: list[psutil.Process] = field(default_factory=list)

    def failure(self) -> str | None:
        if (status := self.process.poll()) is not None:
            return f"stopped with status {status}"
        if self.service.is_proxy and not any(map(is_alive, self.proxied)) and self.service.is_ready():
            self.proxied = psutil.Process(self.process.pid).children()  # a reload replaces them
            if not any(map(is_alive, self.proxied)):
                return "lost its child process"
        return None

    def close_input(self) -> None:
        if self.process.stdin:
            self.process.stdin.close()


def next_pause(last_pause: int, lived: float) -> int:
    """It doubles in a crash loop, as each start costs seconds of CPU. There is no last try."""
    return (
        _FIRST_PAUSE if lived >= _STEADY_SECONDS else min(max(_FIRST_PAUSE, 2 * last_pause), _LONGEST_PAUSE)
    )


class Supervisor:
    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = {**environment, "PYTHONIOENCODING": "utf-8"}  # as the relay reads it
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
        for child in self._children:
            if not child.service.drains:
                child.relay.mute()  # Dagster takes a stop for an error, most of all while it starts
            child.close_input()
        if is_interrupted := kind is KeyboardInterrupt:
            with suppress(OSError):  # the terminal may be what has gone
                print("Stopping.", file=sys.stderr)
        process_cleanup.end_marked(self._mark)
        for child in self._children:
            child.process.poll()
            child.relay.finish()
        self._reaper.communicate()
        return is_interrupted

    def start(self, service: Service) -> None:
        process = self._spawn(service)
        self._children.append(child := _Child(service, process, time.monotonic()))
        child.relay.follow(process)
        deadline = time.monotonic() + _START_SECONDS
        while not service.is_ready():
            if process.poll() is not None or time.monotonic() > deadline:
                child.relay.finish()
                raise InsightError(f"The {service.name} did not start; its output is above.")
            time.sleep(0.2)

    def watch(self) -> None:
        """Restart whatever dies, until interrupted."""
        while True:
            time.sleep(_POLL_SECONDS)
            if self._reaper.poll() is not None:
                self._reaper = self._spawn_reaper()
            for child in self._children:
                if child.restart_at is None and (cause := child.failure()):
                    child.close_input()
                    # What it started may hold its port, or a lock.
                    process_cleanup.end_marked(self._mark_of(child.service))
                    child.relay.finish()
                    self._put_off(child, cause)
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
            child.relay.follow(child.process)
        except OSError as error:  # no reason to stop the others
            self._put_off(child, f"could not be started ({error.strerror})")

    def _mark_of(self, service: Service) -> str:
        return f"{self._mark}/{service.name}/"

    def _spawn(self, service: Service) -> Popen[bytes]:
        marked = {**self._environment, process_cleanup.MARK: self._mark_of(service)}
        if service.drains:
            marked[process_cleanup.DRAINS] = "1"
        stdin = PIPE if service.drains else DEVNULL
        return Popen(service.command, env=marked, stdin=stdin, stdout=PIPE, stderr=PIPE, **_APART)

    def _spawn_reaper(self) -> Popen[bytes]:
        command = [sys.executable, "-P", "-m", process_cleanup.__name__, self._mark]
        return Popen(command, stdin=PIPE, **_APART)


def _stop_signals() -> list[int]:
    """Also a closed terminal and Ctrl-Break, where the system has them, unless `nohup` says to go on."""
    optional = (getattr(signal, name) for name in ("SIGHUP", "SIGBREAK") if hasattr(signal, name))
    heeded = (each for each in optional if signal.getsignal(each) is not signal.SIG_IGN)
    return [signal.SIGINT, signal.SIGTERM, *heeded]
