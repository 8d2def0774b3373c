"""What the runtime's benchmarks stand on: a learned home, a real `insight serve`, and light clients."""

import json
import shutil
import socket
import subprocess
import sys
import time
from argparse import ArgumentParser
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from itertools import batched
from pathlib import Path

import psutil
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import func, select
from websockets.sync.client import ClientConnection, connect

from bench.measure import environment, insight, percentile, scratch_home
from insight_core.base.home import Home
from insight_core.base.settings import Settings
from insight_core.db.chats import all_groups
from insight_core.db.schema.chat import messages
from insight_core.pipeline.options import SweepOptions
from insight_core.pipeline.run import Sweep
from insight_core.workspace import Workspace
from tests.support.chatter import Row, sample_rows, write_chat

TOKEN = "only-for-this-benchmark"
MESSAGES_LEARNED = 170
_LOG = "serve.log"
_AUTHORIZATION = {"Authorization": f"Bearer {TOKEN}"}


def bot_id() -> str:
    return str(sample_rows()[0]["bot_id"])


def learn(home: Home, groups: int, messages_each: int) -> None:
    """Import and sweep, without Dagster's events, which the runtime never reads."""
    home.root.mkdir(parents=True, exist_ok=True)
    with scratch_home() as scratch:
        insight(home, "import", write_chat(scratch.root / "chat.jsonl", groups, messages_each))
    with Workspace.open(home, Settings()) as workspace:
        with workspace.store.read() as connection:
            chats = all_groups(connection)
        sweep = Sweep(workspace, None, SweepOptions())
        if sum(1 for _ in sweep.run(chats)) != groups:
            raise SystemExit(f"Not every group was learned: {set(sweep.failures.values())}")


@contextmanager
def learned_home(groups: int, kept_in: Path | None) -> Iterator[Home]:
    """Learning takes minutes, so benchmarks can share the result through a folder."""
    with scratch_home() as scratch:
        home = Home((kept_in or scratch.root) / f"{groups}-groups")
        if not (done := home.root / "learned").exists():
            learn(home, groups, MESSAGES_LEARNED)
            done.touch()
        yield home


def home_options(description: str | None) -> ArgumentParser:
    parser = ArgumentParser(description=description)
    parser.add_argument("--groups", type=int, default=1024)
    parser.add_argument("--homes", type=Path, help="where to keep learned homes; loads run on copies")
    return parser


@contextmanager
def copy_of(learned: Home) -> Iterator[Home]:
    with scratch_home() as home:
        shutil.copytree(learned.data, home.data)
        yield home


def stored_messages(home: Home) -> int:
    """Counted in the database, and not by the process under test."""
    with Workspace.open(home, Settings()) as workspace, workspace.store.read() as connection:
        return connection.execute(select(func.count()).select_from(messages)).scalar_one()


@dataclass(frozen=True)
class Server:
    home: Home
    port: int
    process: psutil.Process

    def http(self) -> closing[HTTPConnection]:
        return closing(HTTPConnection("127.0.0.1", self.port, timeout=60))

    def onebot(self, account: str | None = None) -> ClientConnection:
        url = f"ws://127.0.0.1:{self.port}/onebot/v11/ws"
        headers = _AUTHORIZATION | {"X-Self-ID": account or bot_id()}
        return connect(url, additional_headers=headers, proxy=None)

    def metric(self, name: str) -> float:
        with self.http() as connection:
            connection.request("GET", "/metrics", headers=_AUTHORIZATION)
            families = text_string_to_metric_families(connection.getresponse().read().decode())
        return sum(each.value for family in families for each in family.samples if each.name == name)

    def errors_logged(self) -> int:
        return (self.home.root / _LOG).read_text(encoding="utf-8").count(" ERROR ")

    def cpu_seconds(self) -> float:
        spent = self.process.cpu_times()
        return spent.user + spent.system

    def resident_mb(self) -> float:
        return self.process.memory_info().rss / 2**20


@contextmanager
def serving(home: Home, settings: Mapping[str, str] | None = None) -> Iterator[Server]:
    """`settings` are environment variables, such as INSIGHT_MODE."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    log = home.root / _LOG
    with (
        log.open("wb") as errors,
        subprocess.Popen(
            [sys.executable, "-m", "insight_cli", "serve", "--port", str(port)],
            env=environment(home, {"INSIGHT_TOKEN": TOKEN, "PYTHONUNBUFFERED": "1", **(settings or {})}),
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
        ) as process,
    ):
        try:
            if not (process.stdout and process.stdout.readline()):
                raise SystemExit(f"`insight serve` did not start: {log.read_text(encoding='utf-8')}")
            yield Server(home, port, psutil.Process(process.pid))
        finally:
            process.terminate()
    if process.returncode:
        raise SystemExit(f"`insight serve` failed: {log.read_text(encoding='utf-8')}")


@dataclass(frozen=True)
class Timings:
    seconds: list[float]

    def __str__(self) -> str:
        p50, p99, longest = (percentile(self.seconds, share) * 1000 for share in (0.5, 0.99, 1))
        return f"p50 {p50:.1f} ms, p99 {p99:.1f} ms, max {longest:.0f} ms, of {len(self.seconds):,}"


def time_route(
    server: Server, path: str, bodies: Iterable[object], pause: float = 0
) -> tuple[Timings, list[Row]]:
    """POST each body in turn over one connection. Returns the timings and the answers."""
    seconds, answers = [], []
    with server.http() as connection:
        for body in bodies:
            content, started = json.dumps(body).encode(), time.perf_counter()
            connection.request("POST", path, content, _AUTHORIZATION | {"Content-Type": "application/json"})
            response = connection.getresponse()
            answer = response.read()
            seconds.append(time.perf_counter() - started)
            if response.status != 200:
                raise SystemExit(f"{path} answered {response.status}: {answer.decode()}")
            answers.append(json.loads(answer))
            time.sleep(pause)
    return Timings(seconds), answers


def against_healthz(server: Server, bodies: Sequence[object], batch: int = 100) -> str:
    """`/v1/context` beside the emptiest route, by turns and after one batch to warm up.

    The CPU of both ends is what a round trip takes on an idle machine, and stays so on a busy one.
    """
    warming, *batches = batched(bodies, batch, strict=False)
    time_route(server, "/v1/context", warming)
    empty, full, requests = 0.0, 0.0, len(bodies) - batch

    def cpu() -> float:
        return server.cpu_seconds() + time.process_time()

    for some in batches:
        started = cpu()
        with server.http() as connection:
            for _ in some:
                connection.request("GET", "/healthz")
                json.loads(connection.getresponse().read())
        empty += (between := cpu()) - started
        time_route(server, "/v1/context", some)
        full += cpu() - between
    return (
        f"{1000 * full / requests:.2f} ms of CPU a round trip, "
        f"{full / empty:.1f}× the {1000 * empty / requests:.2f} ms of /healthz"
    )
