"""Commands that back up, restore and move the whole home."""

import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer
from rich import filesize

from insight_cli.options import AsJson, chosen_groups, open_workspace
from insight_cli.output import complain, err, print_json, say
from insight_cli.sweep import exit_if_failed, run_sweep
from insight_core.base.errors import InputError
from insight_core.base.home import Home

app = typer.Typer()


@app.command()
def backup(
    file: Annotated[
        str | None, typer.Argument(metavar="[FILE]", help="Default: a dated file in data/backups.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write the database and all else that cannot be rebuilt to one file. Safe while running."""
    from insight_core.admin.backup.backups import back_up

    if file and file.endswith(("/", os.sep)) and not Path(file).is_dir():
        raise InputError(f"{file} is not a folder. Is its disk mounted?")
    with open_workspace() as workspace, err.status("Backing up"):
        written = back_up(workspace, Path(file) if file else None)
    size = written.stat().st_size
    if as_json:
        print_json([{"file": str(written), "bytes": size}])
    else:
        say(f"Wrote {written} ({filesize.decimal(size)}). It holds chat text and your keys.")


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="What `insight backup` wrote.")],
    yes: Annotated[bool, typer.Option("--yes", help="Replace what the home holds without asking.")] = False,
    as_json: AsJson = False,
) -> None:
    """Put a backup in place of what the home holds, which is backed up first."""
    from insight_core.admin.backup import restoring

    home = Home.from_environment()

    def confirm() -> None:
        if yes:
            return
        if as_json or not (sys.stdin.isatty() and sys.stdout.isatty()):
            raise InputError(f"{home.root} holds data. Add --yes to replace it; it is backed up first.")
        status.stop()
        typer.confirm(f"Replace what {home.root} holds? It is backed up first.", abort=True)
        status.start()

    with err.status("Restoring") as status:
        restored = restoring.restore(home, file, confirm)
    way_back = restored.way_back and str(restored.way_back)
    if as_json:
        print_json([{"rows": restored.rows, "way_back": way_back}])
    else:
        say(f"Restored {restored.rows:,} rows." + (f" What was there is in {way_back}." if way_back else ""))
    if restored.damaged:
        complain(
            f"The database was damaged, and is now {restored.damaged}. "
            "LLM spending since the backup may be missing from the budget."
        )
    _rebuild_everything()


def _rebuild_everything() -> None:
    from insight_core.admin.erasure import finish_erasures
    from insight_core.admin.memories import known_bots
    from insight_core.base.settings.workers import WorkerSettings
    from insight_core.pipeline.overview import status_rows
    from resources.instance.opening import open_instance
    from resources.instance.partition_keys import keep_only

    with open_workspace() as workspace:
        finish_erasures(workspace)
        chats = chosen_groups(workspace, None)
        with open_instance(workspace.home) as instance:
            keep_only(instance, chats, known_bots(workspace))
        # Any workers were stopped for the restore. The pairs came back with the rows, so it is no backfill.
        workspace.settings = workspace.settings.model_copy(update={"workers": WorkerSettings()})
        run_sweep(workspace, chats, max_pairs=0)
        statuses = status_rows(workspace, chats)
    exit_if_failed(statuses, "The files of {bot_id}:{group_id} could not be built: {cause}")


@app.command()
def move(
    url: Annotated[str, typer.Argument(metavar="URL", help="An empty database: postgresql://user@host/name")],
) -> None:
    """Move this home's store and Dagster's storage from SQLite to PostgreSQL, and set `database_url`."""
    from insight_core.admin.backup import moving
    from resources.instance.moving import DagsterMove

    home = Home.from_environment()
    with err.status("Moving"):
        moved = moving.move(home, url, DagsterMove(home, moving.target_url(url)))
    say(f"Moved {sum(moved.counts.values()):,} rows to {moved.target}, and set database_url.")
    say(f"The SQLite files are gone. {moved.way_back} is a backup from just before.")


@app.command(
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True}, add_help_option=False
)
def dagster(context: typer.Context) -> None:
    """Run Dagster's own command on this home's storage, as in `insight dagster dev`."""
    from resources.instance.opening import dagster_environment

    home = Home.from_environment()
    command = [sys.executable, "-P", "-m", "insight_cli.dagster_command", *context.args]
    with (
        home.serving("command"),
        subprocess.Popen(command, env=os.environ | dagster_environment(home)) as child,
    ):
        signal.signal(signal.SIGTERM, lambda *_: child.terminate())
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # it gets the same Ctrl-C, and says so itself
        child.wait()
    sys.exit(child.returncode)
