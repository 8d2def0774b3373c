"""Commands that read a file of chat history."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from insight_cli.options import AsJson, open_workspace
from insight_cli.output import complain, err, print_json, say

if TYPE_CHECKING:
    from insight_core.importers.importing import ImportReport
    from insight_core.workspace import Workspace

app = typer.Typer()

_BAD_LINES_SHOWN = 1000


@app.command("import")
def import_(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Message JSONL, plain or gzipped.")],
    bot: Annotated[
        str | None, typer.Option(metavar="ID", help="The bot that the messages belong to.")
    ] = None,
    group: Annotated[str | None, typer.Option(metavar="ID", help="The group that they belong to.")] = None,
    as_json: AsJson = False,
) -> None:
    """Store chat history. Running it twice changes nothing."""
    from insight_core.messages.ids import check_folder_id

    for option, value in (("--bot", bot), ("--group", group)):
        if value is not None:
            check_folder_id(option, value)
    _require(files)
    bad_lines = 0
    with open_workspace(create=True) as workspace:
        for path in files:
            report = import_file(workspace, path, bot, group)
            bad_lines += report.bad
            if as_json:
                print_json([{"file": str(path), **report.counts()}])
            else:
                say(
                    f"{path}: {report.read:,} read, {report.stored:,} stored, "
                    f"{report.duplicates:,} already there, {report.bad:,} bad"
                )
    if bad_lines:
        raise typer.Exit(1)


@app.command()
def threads(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Message JSONL, plain or gzipped.")],
    as_json: AsJson = False,
) -> None:
    """Show what each message answers and its topic, from only what came before it. Stores nothing."""
    from insight_cli.thread_view import print_threads, thread_rows
    from insight_core.home import Home
    from insight_core.settings import load_settings
    from insight_core.sweep.link_model import current_link_model, link_history
    from insight_core.workspace import scratch_workspace

    _require([file])
    home = Home.from_environment()
    model = current_link_model(home)
    with scratch_workspace(load_settings(home)) as workspace:
        report = import_file(workspace, file)
        for history in link_history(workspace, model):
            if as_json:
                print_json(thread_rows(history))
            else:
                print_threads(history, workspace.settings.timezone)
    if report.bad:
        raise typer.Exit(1)


def import_file(
    workspace: "Workspace", path: Path, bot: str | None = None, group: str | None = None
) -> "ImportReport":
    from itertools import count

    from rich.progress import Progress

    from insight_core.importers.importing import import_messages
    from insight_core.importers.lines import BadLine
    from insight_core.importers.message_jsonl import MessageJsonl

    shown = count()

    def report_bad(line: BadLine) -> None:
        if next(shown) < _BAD_LINES_SHOWN:
            complain(f"{path}, line {line.number}: {line.cause}")

    reader = MessageJsonl(workspace.settings.timezone, bot, group)
    with (
        Progress(console=err, transient=True, disable=not err.is_terminal) as progress,
        path.open("rb") as file,
    ):
        watched = progress.wrap_file(file, total=path.stat().st_size, description="Importing")
        report = import_messages(workspace, reader.read(watched), report_bad)
    if report.bad > _BAD_LINES_SHOWN:
        complain(f"{path}: {report.bad - _BAD_LINES_SHOWN:,} more bad lines")
    return report


def _require(files: list[Path]) -> None:
    from insight_core.errors import InputError

    for path in files:
        if not path.exists() or path.is_dir():
            raise InputError(f"{path} is not a file")
