"""Measuring a process, and printing figures."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

import psutil

from insight_core.base.home import Home


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    peak_mb: float  # resident, with its children

    def __str__(self) -> str:
        return f"{self.wall:.1f} s wall, {self.cpu:.1f} s CPU, {self.peak_mb:.0f} MB"


@contextmanager
def scratch_home() -> Iterator[Home]:
    with TemporaryDirectory(prefix="insight-bench-") as folder:
        yield Home(Path(folder))


def environment(home: Home, extra: Mapping[str, str] | None = None) -> dict[str, str]:
    """A benchmark never sees the caller's own store or endpoint."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("INSIGHT_")}
    return inherited | {"INSIGHT_HOME": str(home.root), "DAGSTER_HOME": str(home.dagster), **(extra or {})}


def python(home: Home, arguments: Sequence[object], extra: Mapping[str, str] | None = None) -> Cost:
    started = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, *map(str, arguments)], env=environment(home, extra), stdout=subprocess.DEVNULL
    )
    ended = Event()
    with ThreadPoolExecutor(1) as beside:
        together = beside.submit(_most_memory, psutil.Process(process.pid), ended)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
        ended.set()
    if status:
        raise SystemExit(f"{arguments} failed")
    return Cost(wall, usage.ru_utime + usage.ru_stime, max(usage.ru_maxrss / 1024, together.result() / 2**20))


def _most_memory(parent: psutil.Process, ended: Event) -> int:
    most = 0
    while not ended.wait(1):
        with suppress(psutil.NoSuchProcess):
            most = max(most, sum(each.memory_info().rss for each in [parent, *parent.children()]))
    return most


def insight(home: Home, *arguments: object, extra: Mapping[str, str] | None = None) -> Cost:
    return python(home, ["-m", "insight_cli", *arguments], extra)


def percentile(values: Sequence[float], share: float) -> float:
    return sorted(values)[min(len(values) - 1, int(len(values) * share))]


def report(name: str, figure: object) -> None:
    print(f"{name:<58} {figure}", flush=True)
