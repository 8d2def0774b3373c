"""The command that erases a member."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from insight_cli.options import AsJson, open_workspace
from insight_cli.output import err, print_json, printable, say
from insight_core.base.errors import InputError

if TYPE_CHECKING:
    from insight_core.workspace import Workspace

app = typer.Typer()


@app.command()
def forget(
    user: Annotated[str | None, typer.Argument(metavar="USER", help="A member's user id.")] = None,
    undo: Annotated[
        bool, typer.Option("--undo", help="Record them again from now on. Nothing erased comes back.")
    ] = False,
    waiting: Annotated[
        bool, typer.Option("--waiting", help="List those who asked to be forgotten and have not confirmed.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    as_json: AsJson = False,
) -> None:
    """Erase a member's messages and all that came from them, and stop recording them."""
    from insight_core.admin import erasure

    if waiting == (user is not None):
        raise InputError("Give either USER, a member's user id, or --waiting.")
    with open_workspace() as workspace:
        if user is None:
            _list_waiting(workspace, as_json)
            return
        is_known = erasure.check_account(workspace, user)
        if undo:
            lifted = erasure.opt_in(workspace, user)
            result: dict[str, int] = {"opted_in": lifted}
            summary = "They are recorded again from now on." if lifted else "They had not opted out."
        else:
            if sys.stdin.isatty() and sys.stdout.isatty() and not (yes or as_json):
                typer.confirm(f"Erase {printable(user)} and their linked accounts for good?", abort=True)
            with err.status("Erasing"):
                result = erasure.forget(workspace, user)
            erased = ", ".join(f"{kind} {count:,}" for kind, count in result.items() if count)
            summary = (
                f"Erased: {erased or 'nothing was stored'}. They are not recorded until `--undo`."
                if is_known
                else "No such account is stored. If it ever speaks, it is not recorded until `--undo`."
            )
    if as_json:
        print_json([result])
    else:
        say(summary)


def _list_waiting(workspace: Workspace, as_json: bool) -> None:
    from dataclasses import asdict

    from insight_core.base.clock import minute_of
    from insight_core.db.opt_outs import read_opt_outs

    with workspace.store.read() as connection:
        waiting = read_opt_outs(connection).values()
    if as_json:
        print_json([asdict(each) for each in waiting])
        return
    for each in waiting:
        when = minute_of(each.time, workspace.settings.timezone)
        say(f"{printable(each.user_id)} asked in {printable(each.group_id)} at {when}.")
    if not waiting:
        say("Nobody is waiting.")
