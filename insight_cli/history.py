"""Commands that read a file of chat history."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, TYPE_CHECKING, Annotated

import typer

from insight_cli.options import AsJson, Encoding, home_and_settings, open_workspace
from insight_cli.output import complain, err, print_json, printable, say
from insight_core.base.errors import InputError

if TYPE_CHECKING:
    from insight_core.admin.importers.importing import ImportReport
    from insight_core.workspace import Workspace

app = typer.Typer()

_BAD_LINES_SHOWN = 1000
_ANY_EXPORT = (
    "QQChatExporter, QQ .txt, Telegram, ChatLab, a OneBot log, CSV or Message JSONL; may be gzipped."
)


@app.command("import")
def import_(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help=_ANY_EXPORT)],
    bot: Annotated[
        str | None, typer.Option(metavar="ID", help="The bot that the messages belong to.")
    ] = None,
    group: Annotated[str | None, typer.Option(metavar="ID", help="The group that they belong to.")] = None,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Store chat history. Running it twice changes nothing."""
    from insight_core.base.messages.ids import check_folder_id

    for option, value in (("--bot", bot), ("--group", group)):
        if value is not None:
            check_folder_id(option, value)
    _require(files)
    failed = False
    with open_workspace(create=True) as workspace:
        for path in files:
            try:
                report = import_file(workspace, path, bot, group, encoding)
            except InputError as error:
                complain(str(error))
                failed = True
                continue
            failed |= report.bad > 0
            if as_json:
                print_json([{"file": str(path), **report.counts()}])
            else:
                say(f"{path}: {_summary(report)} ({report.encoding})")
    if failed:
        raise typer.Exit(1)


@app.command()
def threads(
    file: Annotated[Path, typer.Argument(metavar="FILE", help=_ANY_EXPORT)],
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Show what each message answers and its topic, from only what came before it. Stores nothing."""
    from insight_cli.thread_view import print_threads, thread_rows
    from insight_core.pipeline.link_model import current_link_model, link_history
    from insight_core.workspace import scratch_workspace

    _require([file])
    home, settings = home_and_settings()
    model = current_link_model(home)
    with scratch_workspace(settings) as workspace:
        report = import_file(workspace, file, encoding=encoding)
        for history in link_history(workspace, model):
            if as_json:
                print_json(thread_rows(history))
            else:
                print_threads(history, workspace.settings.timezone)
    if report.bad:
        raise typer.Exit(1)


def import_file(
    workspace: Workspace,
    path: Path,
    bot: str | None = None,
    group: str | None = None,
    encoding: str | None = None,
) -> ImportReport:
    """Any format. A file that is refused as a whole raises InputError, which names it."""
    from rich.progress import Progress

    from insight_core.admin.importers.formats import read_export
    from insight_core.admin.importers.importing import import_messages
    from insight_core.admin.importers.items import BadLine
    from insight_core.admin.importers.placing import Placement
    from insight_core.admin.importers.text_files import TextFiles

    shown = count()

    def report_bad(line: BadLine) -> None:
        if next(shown) < _BAD_LINES_SHOWN:
            complain(f"{path}, {line.unit} {line.number}: {line.cause}")

    def note(text: str) -> None:
        err.print(printable(f"{path}: {text}"), soft_wrap=True)

    placement = Placement(workspace.settings.timezone, path.name, note, bot, group)
    with Progress(console=err, transient=True, disable=not err.is_terminal) as progress:
        task = progress.add_task("Importing")

        @contextmanager
        def watched(part: Path) -> Iterator[IO[bytes]]:
            progress.reset(task)
            with part.open("rb") as file:
                yield progress.wrap_file(file, total=part.stat().st_size, task_id=task)

        files = TextFiles(encoding, watched)
        try:
            with _rereadable(path) as source:
                report = import_messages(workspace, read_export(source, placement, files), report_bad)
        except (InputError, OSError) as error:
            raise InputError(f"{path}: {error}") from None
    report.encoding = ", ".join(dict.fromkeys(files.used.values()))
    if report.bad > _BAD_LINES_SHOWN:
        complain(f"{path}: {report.bad - _BAD_LINES_SHOWN:,} more bad lines")
    for reason, records in report.unwanted.items():
        note(f"skipped {records:,} {reason}")
    return report


@contextmanager
def _rereadable(path: Path) -> Iterator[Path]:
    """A pipe can be read only once, so it is copied."""
    if path.is_file() or path.is_dir():
        yield path
        return
    with TemporaryDirectory(prefix="insight-") as folder:
        copy = Path(folder) / path.name
        with path.open("rb") as pipe, copy.open("wb") as file:
            shutil.copyfileobj(pipe, file)
        yield copy


def _summary(report: ImportReport) -> str:
    always = {
        "read": report.read,
        "stored": report.stored,
        "already there": report.duplicates,
        "bad": report.bad,
    }
    rarely = {
        "left out": report.unwanted.total(),
        "from forgotten members": report.forgotten,
        "recalled": report.recalls,
    }
    shown = always | {label: number for label, number in rarely.items() if number}
    return ", ".join(f"{number:,} {label}" for label, number in shown.items())


def _require(files: list[Path]) -> None:
    for path in files:
        if not path.exists():
            raise InputError(f"{path} is not a file")
