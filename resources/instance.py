"""The Dagster instance of a home."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from importlib.resources import files
from pathlib import Path

from insight_core.files import write_if_changed
from insight_core.home import Home


def prepare_dagster_home(home: Home) -> Path:
    """Give the home our dagster.yaml, unless the operator keeps one there."""
    config = home.dagster / "dagster.yaml"
    with home.lock("dagster-home"):
        if not config.exists():
            write_if_changed(config, (files("resources") / "dagster.yaml").read_bytes())
    return home.dagster


@contextmanager
def storage_held_open(home: Home, run_id: str) -> Iterator[None]:
    """Dagster opens its SQLite files anew for each event, and whoever closes one last checkpoints it.
    An idle connection to each spares a third of an event's cost."""
    history = home.dagster / "history"
    with ExitStack() as held:
        for path in (history / "runs.db", history / "runs" / "index.db", history / "runs" / f"{run_id}.db"):
            if path.exists():
                held.enter_context(closing(sqlite3.connect(path, timeout=60))).execute(
                    "PRAGMA schema_version"
                ).close()
        yield
