"""Commands for sweeping on several machines."""

import typer

from insight_cli.options import home_and_settings, open_workspace
from insight_cli.output import say

app = typer.Typer()


@app.command()
def worker() -> None:
    """Take shards of sweeps, one at a time. Ctrl-C stops it once its shard is done."""
    from insight_core.pipeline.workers import broker_url

    home, settings = home_and_settings()
    url = broker_url(home, settings)
    from insight_assets.workers import broker

    with broker.connected(url) as celery, open_workspace(create=True), broker.worker(celery, home) as running:
        say(f"{running.hostname} takes shards of the sweeps in {home.root}.")
        running.start()
    raise typer.Exit(running.exitcode or 0)
