"""What several commands share."""

from typing import TYPE_CHECKING, Annotated

import typer

from insight_core.base.home import Home

if TYPE_CHECKING:
    from insight_core.base.settings import Settings
    from insight_core.db.chats import Chat
    from insight_core.workspace import Workspace

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON Lines and nothing else.")]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="Such as utf-8, gbk or big5. Detected if left out.")
]
Group = Annotated[str, typer.Argument(metavar="GROUP", help="A group id.")]
Undo = Annotated[bool, typer.Option("--undo", help="Take it back.")]
OnlyGroup = Annotated[str | None, typer.Option("--group", metavar="ID", help="Only this group.")]


def home_and_settings() -> tuple[Home, Settings]:
    from insight_core.base.settings import load_settings

    home = Home.from_environment()
    return home, load_settings(home, strict=True)


def open_workspace(*, create: bool = False) -> Workspace:
    from insight_core.workspace import Workspace

    return Workspace.open(Home.from_environment(), create=create, strict=True)


def chosen_groups(workspace: Workspace, group: str | None) -> list[Chat]:
    from insight_core.db.chats import all_groups, get_group

    with workspace.store.read() as connection:
        return all_groups(connection) if group is None else [get_group(connection, group)]
