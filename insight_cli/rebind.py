"""The command that moves data to another id."""

from typing import Annotated

import typer

from insight_cli.options import open_workspace
from insight_cli.output import err, say

app = typer.Typer()


@app.command()
def rebind(
    group: Annotated[tuple[str, str] | None, typer.Option(metavar="OLD NEW", help="Move a group.")] = None,
    bot: Annotated[tuple[str, str] | None, typer.Option(metavar="OLD NEW", help="Move a bot.")] = None,
) -> None:
    """Move all that is stored for a group or a bot to another id, merging it with what is there."""
    ids = group or bot
    if ids is None or (group and bot):
        raise typer.BadParameter("Give either --group OLD NEW or --bot OLD NEW.")
    old, new = ids
    from insight_assets.launching import launcher
    from insight_core.admin.memories import known_bots
    from insight_core.admin.rebinding.moving import rebind_bot, rebind_group
    from insight_core.db.chats import all_groups
    from resources.instance.partition_keys import keep_only

    with open_workspace() as workspace, err.status("Moving"), launcher(workspace.home) as dagster:
        try:
            (rebind_group if group else rebind_bot)(workspace, old, new)
        finally:  # also when it is refused, as an earlier call may have been killed at this point
            with workspace.store.read() as connection:
                chats = all_groups(connection)
            keep_only(dagster.instance, chats, known_bots(workspace))
    say(f"Moved {old} to {new}. If insight.toml names {old}, change it there too.")
