import json
import os
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import dataclass, replace

import pytest
from hypothesis import settings

from insight_core.base.home import Home
from insight_core.base.settings import Settings
from insight_core.workspace import Workspace
from tests.support.chat import START
from tests.support.live import Live, numbered_replies
from tests.support.postgres import Postgres, find_binaries
from tests.support.scripted_llm import ScriptedLlm

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test has a home of its own, and none can reach the developer's store or endpoint."""
    for name in list(os.environ):
        if name.startswith(("INSIGHT_", "DAGSTER_")):
            monkeypatch.delenv(name)
    root = tmp_path / "home"
    root.mkdir()
    monkeypatch.setenv("INSIGHT_HOME", str(root))
    return Home(root)


@pytest.fixture(scope="session")
def postgres():
    binaries = find_binaries()
    if binaries is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL's initdb is not installed")
    with Postgres(binaries) as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def both_databases(request, monkeypatch):
    """Runs a test once on each database. `open_workspace` and `insight` follow it."""
    if request.param == "postgresql":
        monkeypatch.setenv("INSIGHT_DATABASE_URL", request.getfixturevalue("postgres").new_database())
    return request.param


@dataclass
class MovingClock:
    now: float = START + 30 * 86400

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return MovingClock()


@pytest.fixture
def open_workspace(home, clock):
    """Opens the test's home with the given settings, on the test's clock."""
    with ExitStack() as opened:

        def open_with(**values):
            chosen = Settings(database_url=os.environ.get("INSIGHT_DATABASE_URL"), **values)
            return opened.enter_context(replace(Workspace.open(home, chosen), clock=clock))

        yield open_with


@pytest.fixture
def llm():
    with ScriptedLlm() as endpoint:
        yield endpoint


class Finished(subprocess.CompletedProcess):
    @property
    def rows(self):
        return [json.loads(line) for line in self.stdout.splitlines()]


@pytest.fixture
def insight(home):
    """Runs the command in a real process, and checks its exit status."""

    def run(*arguments, status=0, env=None, stdin=None):
        done = subprocess.run(
            [sys.executable, "-m", "insight_cli", *map(str, arguments)],
            env=os.environ | (env or {}),
            cwd=home.root,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        assert done.returncode == status, done.stderr
        return Finished(done.args, done.returncode, done.stdout, done.stderr)

    return run


@pytest.fixture
def start_live(home, llm):
    """Starts the chat runtime on the test's home, with the given settings. A second call restarts it."""
    llm.script = numbered_replies()
    with ExitStack() as running:

        def start(**settings):
            running.close()
            return running.enter_context(Live(home, llm, **settings))

        yield start
