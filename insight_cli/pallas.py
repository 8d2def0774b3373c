"""Commands for moving from Pallas-Bot."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from insight_cli.options import AsJson, open_workspace
from insight_cli.output import complain, err, print_json, say

if TYPE_CHECKING:
    from insight_core.workspace import Workspace

app = typer.Typer()
commands = typer.Typer(help="Move examples and profiles from Pallas-Bot, or to it.", no_args_is_help=True)
app.add_typer(commands, name="pallas")


@commands.command("import")
def import_examples(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", exists=True, file_okay=False)],
    as_json: AsJson = False,
) -> None:
    """Take in the examples.jsonl and profiles.json in FOLDER, with their labels. Calls no LLM."""
    from insight_core.admin.pallas.examples import Fate
    from insight_core.admin.pallas.importing import import_folder

    with open_workspace(create=True) as workspace:
        pull_from_pallas(workspace)  # so that the examples find their messages
        report = import_folder(
            workspace, folder, lambda line: complain(f"examples.jsonl line {line.number}: {line.cause}")
        )
    if as_json:
        print_json([vars(report)])
    else:
        say(f"Imported {report.fates[Fate.IMPORTED]:,} examples into {report.groups:,} groups.")
        if others := [f"{fate} {count:,}" for fate, count in report.fates.items() if fate != Fate.IMPORTED]:
            say(f"Left out: {', '.join(others)}.")
        if report.backups:
            say(f"Backed up {report.backups:,} v2 profiles. `insight rollback GROUP --to v2` uses one.")
    if report.bad and not report.fates:
        raise typer.Exit(1)


@commands.command("export")
def export_examples(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", file_okay=False)],
    force: Annotated[bool, typer.Option("--force", help="Replace the files that are there.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write all groups' examples and profiles to FOLDER, in Pallas-Bot's format."""
    from insight_core.admin.pallas.exporting import export_folder

    with open_workspace() as workspace:
        report = export_folder(workspace, folder, force=force)
    for key in report.unfit_groups:
        complain(f"Left out {key}: Pallas-Bot needs integer ids. `insight rebind` changes an id.")
    if report.unfit_examples:
        complain(f"Left out {report.unfit_examples:,} examples: too long, or an author's id is no integer.")
    if as_json:
        print_json([asdict(report)])
    else:
        say(f"Wrote {report.examples:,} examples of {report.groups:,} groups to {folder}.")


def pull_from_pallas(workspace: Workspace) -> None:
    if not workspace.settings.pallas.database_url:
        return
    from insight_core.admin.pallas.following import pull

    with err.status("Reading Pallas-Bot's messages"):
        outcome = pull(workspace)
    if outcome.stored:
        err.print(f"Stored {outcome.stored:,} new messages from Pallas-Bot.")
    for problem in outcome.problems:
        complain(problem)
