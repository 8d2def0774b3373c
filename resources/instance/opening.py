"""The Dagster instance of a home. Dagster is imported late: `insight up` only supervises it."""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import URL

from insight_core.base.files import digest, write_if_changed
from insight_core.base.home import Home
from insight_core.base.settings import load_settings
from insight_core.workspace import store_url

if TYPE_CHECKING:
    import dagster as dg

# Dagster stores and shows its configuration, so that holds only the name of this variable.
_STORAGE_VARIABLE = "DAGSTER_STORAGE_URL"
_ON_POSTGRES = f"""
# This file is rewritten from ../dagster.yaml. Edit that one.
storage:
  postgres:
    postgres_url:
      env: {_STORAGE_VARIABLE}
""".encode()
# A command's output is on its terminal. To copy it, Dagster would start helpers that Ctrl-C makes crash.
_NO_CAPTURE = {
    "compute_logs": {
        "module": "dagster._core.storage.noop_compute_log_manager",
        "class": "NoOpComputeLogManager",
    }
}
_RELEASED_CONFIGS = {"ff60393b88e06968"}  # digests of dagster.yaml as earlier releases wrote it
_NAMES_STORAGE = re.compile(rb"^(run_|event_log_|schedule_)?storage *:", re.MULTILINE)


def open_instance(home: Home, url: URL | None = None) -> dg.DagsterInstance:
    """Beside the store at `url`, by default the one that the settings name. Close it with `with`."""
    import dagster as dg
    from dagster._core.instance.ref import InstanceRef

    url = url or store_url(home, load_settings(home))
    # Two processes that both find no storage would both try to create its tables.
    with home.lock("dagster-storage"):
        os.environ.update(_storage_variables(url))  # it stays, for the processes that a run starts
        if (folder := prepare_dagster_home(home, url)) != home.dagster:  # on PostgreSQL, beside the store
            from resources.instance.first_tables import create_dagster_tables

            create_dagster_tables(url)
        return dg.DagsterInstance.from_ref(InstanceRef.from_dir(str(folder), overrides=_NO_CAPTURE))


def dagster_environment(home: Home) -> dict[str, str]:
    """The variables that a Dagster process of this home needs."""
    url = store_url(home, load_settings(home))
    folders = {"INSIGHT_HOME": str(home.root), "DAGSTER_HOME": str(prepare_dagster_home(home, url))}
    return folders | _storage_variables(url)


def prepare_dagster_home(home: Home, url: URL | None = None) -> Path:
    """Returns the folder for DAGSTER_HOME.

    Once edited, dagster.yaml is the operator's. It is tracked in a checkout, so PostgreSQL gets a copy.
    """
    config = home.dagster_config
    on_postgres = _storage_variables(url or store_url(home, load_settings(home)))
    with home.lock("dagster-home"):
        if not config.exists() or digest(config.read_bytes()) in _RELEASED_CONFIGS:
            write_if_changed(config, (files("resources.instance") / "dagster.yaml").read_bytes())
        if on_postgres and not _NAMES_STORAGE.search(own := config.read_bytes()):
            config = home.dagster / "postgresql" / config.name
            write_if_changed(config, own + _ON_POSTGRES, mode=0o600)
    return config.parent


def _storage_variables(url: URL) -> dict[str, str]:
    if url.get_backend_name() == "sqlite":
        return {}
    return {_STORAGE_VARIABLE: url.render_as_string(hide_password=False)}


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
