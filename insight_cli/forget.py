"""The command that erases a member."""

import sys
from typing import Annotated

import typer

from insight_cli.options import AsJson, open_workspace
from insight_cli.output import err, print_json, printable, say

app = typer.Typer()


@app.command()
def forget(
    user: Annotated[str, typer.Argument(metavar="USER", help="A member's user id.")],
    undo: Annotated[
        bool, typer.Option("--undo", help="Record them again from now on. Nothing erased comes back.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    as_json: AsJson = False,
) -> None:
    """Erase a member's messages and all that came from them, and stop recording them."""
    from insight_core.admin import erasure

    with open_workspace() as workspace:
        if undo:
            lifted = erasure.opt_in(workspace, user)
            result: dict[str, int] = {"opted_in": lifted}
            summary = "They are recorded again from now on." if lifted else "They are already being recorded."
        else:
            if sys.stdin.isatty() and sys.stdout.isatty() and not (yes or as_json):
                typer.confirm(f"Erase {printable(user)} and their linked accounts for good?", abort=True)
            with err.status("Erasing"):
                result = erasure.forget(workspace, user)
            erased = ", ".join(f"{kind} {count:,}" for kind, count in result.items() if count)
            summary = f"Erased: {erased or 'nothing was stored'}. They are not recorded until `--undo`."
    if as_json:
        print_json([result])
    else:
        say(summary)
