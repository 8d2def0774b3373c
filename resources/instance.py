"""The Dagster instance of a home."""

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
