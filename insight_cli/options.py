"""What several commands share."""

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from insight_core.db.chats import Chat
    from insight_core.workspace import Workspace

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON Lines and nothing else.")]
Group = Annotated[str, typer.Argument(metavar="GROUP", help="A group id.")]
Undo = Annotated[bool, typer.Option("--undo", help="Take it back.")]
OnlyGroup = Annotated[str | None, typer.Option("--group", metavar="ID", help="Only this group.")]


def open_workspace(*, create: bool = False) -> Workspace:
    from insight_core.base.home import Home
    from insight_core.workspace import Workspace

    return Workspace.open(Home.from_environment(), create=create)


def chosen_groups(workspace: Workspace, group: str | None) -> list[Chat]:
    from insight_core.db.chats import all_groups, get_group

    with workspace.store.read() as connection:
        return all_groups(connection) if group is None else [get_group(connection, group)]
