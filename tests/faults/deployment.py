"""A home with a history to learn from, and the processes that work on it."""

import json
import multiprocessing
import os
import time
import zlib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import count

import dagster as dg
import httpx
from sqlalchemy import select

from insight_core.base.clock import DAY
from insight_core.base.home import Home
from insight_core.base.settings import Settings
from insight_core.db.schema.chat import messages
from insight_core.db.usage import usage_since
from insight_core.workspace import Workspace
from resources.instance.opening import open_instance
from resources.partitions import group_partitions
from tests.faults import child
from tests.support.chat import START, exchanges, raw_message, write_jsonl
from tests.support.exposures import deliver, do_harm
from tests.support.postgres import free_port
from tests.support.scripted_llm import label, labels
from tests.support.scripted_onebot import message_event, wait_until
from tests.support.slang import burst, small_talk

LONG = os.environ.get("FAULTS") == "long"
PATIENCE = 120
TOKEN = "a-token-for-these-tests"
GROUPS = ("1", "2", "3")
LIVE_GROUP = "9"
_PAIRS = 24 if LONG else 12
_FIRST_DAY = START + 2 * DAY
_ANOTHER_BOT = "2854196310"  # what it says makes no pairs
_PRICE_OF_A_REQUEST = 100 + 20  # the scripted endpoint's tokens, in millionths

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        *("tests.faults.child", "alembic.command", "dagster_postgres", "pandas", "pyarrow.parquet"),
        *("insight_core.pipeline.overview", "chat_runtime.server", "insight_core.admin.importers.formats"),
    ]
)


def history():
    """The last group is too long for one transaction of an import."""
    talk = [each for name in GROUPS for each in exchanges(_PAIRS, group=name)]
    rebukes = [raw_message("别回", group="2", user="20002", at=600 * n + 9) for n in range(0, _PAIRS, 4)]
    pictures = [raw_message("[图片]", at=20_000 + 60 * n) for n in range(2100 if LONG else 0)]
    chatter = [*small_talk(60 if LONG else 10, first=1500), *burst("尊嘟假嘟", at=15_100), *pictures]
    return [*talk, *rebukes, *(replace(each, group_id="3") for each in chatter)]


def label_by_words(request):
    """The same pair gets the same label in whatever batch, and a label on the wrong pair would show."""
    numbers = [zlib.crc32((item["trigger"] + item["reply"]).encode()) for item in request.items]
    return labels(
        label(item, transferable=number % 5 > 0, action=("comfort", "agree")[number % 2])
        for item, number in zip(request.items, numbers, strict=True)
    )


@dataclass
class Ended:
    status: int | None = None
    out: str = ""
    err: str = ""
    steps: dict = field(default_factory=dict)
    killed_in: str | None = None

    @property
    def rows(self):
        return [json.loads(line) for line in self.out.splitlines()]

    def assert_failed_clearly(self, *causes):
        assert self.status == 1, self.err
        assert "Traceback" not in self.err, self.err
        assert any(cause in self.err for cause in causes), self.err


@dataclass
class Running:
    process: multiprocessing.Process
    pipe: object

    def wait(self):
        assert self.pipe.poll(PATIENCE), "the process hangs"
        ended = Ended(**self.pipe.recv())
        self.process.join()
        assert self.process.exitcode == (-9 if ended.killed_in else ended.status)
        return ended


class Deployment:
    def __init__(self, root, database_url, llm, export, label_budget=600):
        root.mkdir(exist_ok=True)
        self.home, self.llm, self.export = Home(root), llm, export
        self.now = _FIRST_DAY
        self.file_limit = None
        self.settings = {}  # more INSIGHT_ variables, less that prefix
        self.label_budget = label_budget
        self.database_url = database_url
        self._first_request = len(llm.requests)
        self._started = []

    def close(self):
        for process in self._started:
            process.kill()

    def start(self, *command, kill=None):
        settings = {
            "HOME": self.home.root,
            "DATABASE_URL": self.database_url,
            "TOKEN": TOKEN,
            "LABELLING__MAX_PAIRS": 1000,
            "BUDGET__LABEL": self.label_budget,
            "BUDGET__PRICES": '{"input": 1, "output": 1}',
            **self.settings,
        }
        environment = os.environ | self.llm.environment
        environment |= {f"INSIGHT_{name}": str(value) for name, value in settings.items() if value}
        ours, theirs = _FORKS.Pipe(duplex=False)
        arguments = (list(map(str, command)), environment, self.now, kill, self.file_limit, theirs)
        self._started.append(process := _FORKS.Process(target=child.main, args=arguments))
        process.start()
        theirs.close()
        return Running(process, ours)

    def attempt(self, *command, kill=None):
        return self.start(*command, kill=kill).wait()

    def run(self, *command):
        ended = self.attempt(*command)
        assert ended.status == 0, ended.err
        return ended

    def open(self):
        workspace = Workspace.open(self.home, Settings(database_url=self.database_url))
        return replace(workspace, clock=lambda: self.now)

    def drain(self):
        """Sweep once a day until no pair waits."""
        for _ in range(5):
            self.run("sweep")
            self.check_budget()
            if not any(row["pairs_pending"] for row in self.run("status", "--json").rows):
                return
            self.now += DAY
            self._first_request = len(self.llm.requests)
        raise AssertionError("the pools do not drain")

    @property
    def requests_today(self):
        return self.llm.requests[self._first_request :]

    def check_budget(self):
        """Whatever the endpoint received today was counted, and is within the cap."""
        with self.open() as workspace, workspace.store.read() as connection:
            counted = [line.amounts for line in usage_since(connection, workspace.today())]
        received = len(self.requests_today)
        assert received <= sum(each.requests for each in counted) <= self.label_budget
        assert received * _PRICE_OF_A_REQUEST <= sum(each.cost for each in counted)

    def expose(self):
        """Replies that wait to be settled, and enough harm in one group to trip its breaker."""
        self.now = _FIRST_DAY  # a verdict holds the time of its trip
        with self.open() as workspace:
            workspace.clock = lambda: START
            do_harm(workspace, "1")
            for number in range(_PAIRS):
                asker = str(20001 + (number + 1) % 12)
                deliver(workspace, "2", user_id=asker, delivered_at=START + 600 * number + 2)

    def files(self):
        """Every view of the database. Backups are not views: they tell in what steps a profile grew."""
        paths = [*self.home.groups.glob("[0-9]*/[1-3]/*"), *self.home.data.glob("*verdict.json*")]
        return {str(path.relative_to(self.home.data)): path.read_bytes() for path in paths if path.is_file()}

    def colours(self):
        with self.open() as workspace, open_instance(self.home, workspace.store._engine.url) as instance:
            keys = group_partitions.get_partition_keys(dynamic_partitions_store=instance)
            found = instance.get_status_by_partition(dg.AssetKey("style_profiles"), keys, group_partitions)
        return {status and status.name for status in found.values()}

    def stored(self):
        with self.open() as workspace, workspace.store.read() as connection:
            return Counter(connection.scalars(select(messages.c.text)))

    @contextmanager
    def serving(self):
        """A real `insight serve`, which must last until it is told to stop."""
        port = free_port()
        running = self.start("serve", "--port", port)
        headers = {"Authorization": f"Bearer {TOKEN}"}
        with httpx.Client(
            base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=PATIENCE, trust_env=False
        ) as http:
            server = Server(running, http)
            wait_until(server.is_up, PATIENCE)
            yield server
        running.process.terminate()
        ended = running.wait()
        assert (ended.status, "Traceback" in ended.err) == (0, False), ended.err


class Server:
    def __init__(self, running, http):
        self.running, self.http = running, http
        self.acknowledged, self.refused = [], []
        self._numbers = count()

    def is_up(self):
        assert self.running.process.is_alive(), self.running.wait().err
        try:
            return self.health()
        except httpx.ConnectError:
            return False

    def health(self):
        return self.http.get("/healthz").json()

    def post(self, texts=None):
        """Whether a batch of events was acknowledged."""
        texts = texts or [f"第{next(self._numbers)}句" for _ in range(5)]
        events = [
            message_event(text, group=LIVE_GROUP, user=_ANOTHER_BOT, message_id=text, time=START)
            for text in texts
        ]
        answer = self.http.post("/v1/events", json=events)
        assert answer.status_code in (200, 503), answer.text
        (self.acknowledged if answer.is_success else self.refused).append(texts)
        return answer.is_success

    def context(self, group, text):
        body = {"bot_id": "10001", "scope": "group", "group_id": group, "user_id": "20001", "text": text}
        return self.http.post("/v1/context", json=body).raise_for_status().json()

    @contextmanager
    def under_load(self):
        loaded = True

        def keep_posting():
            while loaded:
                self.post()
                time.sleep(0.1)

        with ThreadPoolExecutor() as threads:
            senders = [threads.submit(keep_posting) for _ in range(2)]
            try:
                self.wait_for_more()
                yield
            finally:
                loaded = False
        for sender in senders:
            sender.result()

    def wait_for_more(self):
        before = len(self.acknowledged)
        wait_until(lambda: len(self.acknowledged) > before + 2, PATIENCE)

    def assert_nothing_lost(self, site):
        """What was acknowledged is stored. What was refused can be sent again, and is then stored once."""
        assert {text for texts in self.acknowledged for text in texts} <= site.stored().keys()
        assert all(map(self.post, list(self.refused)))
        stored = site.stored()
        assert {stored[text] for texts in self.acknowledged for text in texts} == {1}
        assert self.health()["faults"] == []


def write_history(folder):
    return write_jsonl(folder / "history.jsonl", history())
