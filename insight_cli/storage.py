"""Commands that back up, restore and move the whole home."""

import os
import subprocess
import sys

import typer

from insight_core.home import Home

app = typer.Typer()


@app.command(
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True}, add_help_option=False
)
def dagster(context: typer.Context) -> None:
    """Run Dagster's own command on this home's storage, as in `insight dagster dev`."""
    from resources.instance import dagster_environment

    environment = os.environ | dagster_environment(Home.from_environment())
    with subprocess.Popen([sys.executable, "-m", "dagster", *context.args], env=environment) as child:
        try:
            child.wait()
        except KeyboardInterrupt:  # it got the same Ctrl-C, and needs time to stop what it started
            child.wait()
    raise typer.Exit(child.returncode)
