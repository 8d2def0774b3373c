import os
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from sqlite3 import connect

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import select

from insight_core.db.schema.chat import messages
from tests.support.postgres import free_port
from tests.support.scripted_onebot import PATIENCE, ScriptedOneBot

TOKEN = "a-token-for-these-tests"


@dataclass
class Served:
    process: subprocess.Popen
    port: int
    http: httpx.Client

    def onebot(self, *bot_id):
        return ScriptedOneBot(self.port, TOKEN, *bot_id)

    def metric(self, name):
        families = text_string_to_metric_families(self.http.get("/metrics").text)
        return sum(each.value for family in families for each in family.samples if each.name == name)

    def faults(self):
        return self.http.get("/healthz").json()["faults"]


@pytest.fixture
def serve(home):
    """Starts a real `insight serve`, with settings given as INSIGHT_ variables less that prefix."""
    with ExitStack() as started:

        def start(env=None, **settings):
            port = free_port()
            variables = {f"INSIGHT_{name.upper()}": str(value) for name, value in settings.items()}
            process = subprocess.Popen(
                [sys.executable, "-m", "insight_cli", "serve", "--port", str(port)],
                env=os.environ | {"INSIGHT_TOKEN": TOKEN} | variables | (env or {}),
                stdout=subprocess.PIPE,
            )
            started.enter_context(process)
            started.callback(process.kill)
            assert process.stdout.readline()
            http = httpx.Client(
                base_url=f"http://127.0.0.1:{port}",
                headers={"Authorization": f"Bearer {TOKEN}"},
                timeout=PATIENCE,
                trust_env=False,
            )
            return Served(process, port, started.enter_context(http))

        yield start


@pytest.fixture
def stored(open_workspace):
    """The texts in the database, in each chat's order."""

    def read():
        with open_workspace().store.read() as connection:
            return list(connection.scalars(select(messages.c.text).order_by(*messages.primary_key)))

    return read


@pytest.fixture
def write_lock(home):
    @contextmanager
    def held():
        with closing(connect(home.database_file, isolation_level=None)) as connection:
            connection.execute("BEGIN IMMEDIATE")
            yield

    return held
