"""Starting child processes, keeping them up, and leaving none behind."""

import signal
import socket
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from subprocess import DEVNULL
from typing import Self

import psutil

from insight_cli.output import complain
from insight_core.errors import InsightError

_START_SECONDS = 180
_STOP_SECONDS = 15
_RESTART_PAUSE = 5


@dataclass(frozen=True)
class Service:
    name: str
    command: list[str]
    port: int | None = None  # it is ready once this loopback port answers


class Supervisor:
    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = environment
        self._running: list[tuple[Service, psutil.Popen]] = []

    def __enter__(self) -> Self:
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, signal.default_int_handler)
        return self

    def __exit__(self, kind: type[BaseException] | None, *_exception: object) -> bool:
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, signal.SIG_IGN)  # a second Ctrl-C must not orphan the rest
        descendants = psutil.Process().children(recursive=True)
        for process in reversed(descendants):
            with suppress(psutil.NoSuchProcess):
                process.terminate()
        _, stubborn = psutil.wait_procs(descendants, _STOP_SECONDS)
        for process in stubborn:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        return kind is KeyboardInterrupt

    def start(self, service: Service) -> None:
        process = self._spawn(service)
        self._running.append((service, process))
        deadline = time.monotonic() + _START_SECONDS
        while service.port and not _answers(service.port):
            if process.poll() is not None or time.monotonic() > deadline:
                raise InsightError(f"The {service.name} did not start; its output is above.")
            time.sleep(0.2)

    def watch(self) -> None:
        """Restart whatever dies, until interrupted."""
        while True:
            time.sleep(_RESTART_PAUSE)
            for index, (service, process) in enumerate(self._running):
                if (status := process.poll()) is not None:
                    complain(f"The {service.name} stopped with status {status}. Restarting it.")
                    self._running[index] = service, self._spawn(service)

    def _spawn(self, service: Service) -> psutil.Popen:
        return psutil.Popen(service.command, env=self._environment, stdin=DEVNULL)


def _answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
