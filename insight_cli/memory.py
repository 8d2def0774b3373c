"""`insight memory`: what the bot remembers."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from insight_cli.options import AsJson, Undo, open_workspace
from insight_cli.output import print_json, print_rows, say

if TYPE_CHECKING:
    from insight_core.models.memories import Memory
    from insight_core.workspace import Workspace

app = typer.Typer()
memory = typer.Typer(help="Add, inspect and correct memories.", no_args_is_help=True)
app.add_typer(memory, name="memory")

Bot = Annotated[
    str | None, typer.Option("--bot", metavar="ID", help="Needed only if there are several bots.")
]
User = Annotated[str | None, typer.Option("--user", metavar="ID", help="The person.")]
InGroup = Annotated[str | None, typer.Option("--group", metavar="ID", help="The group.")]
MemoryId = Annotated[int, typer.Argument(metavar="ID", min=1, max=2**31 - 1)]
Words = Annotated[str, typer.Argument(metavar="TEXT")]


@memory.command()
def add(
    text: Words,
    user: User = None,
    group: InGroup = None,
    general: Annotated[bool, typer.Option("--general", help="Known in every chat of the bot.")] = False,
    bot: Bot = None,
    topic: Annotated[str | None, typer.Option(help="A later statement on it replaces this one.")] = None,
    affect: Annotated[int, typer.Option(min=-2, max=2, help="Either way it fades more slowly.")] = 0,
    pin: Annotated[bool, typer.Option("--pin", help="Never fades.")] = False,
    as_json: AsJson = False,
) -> None:
    """Remember something of a person: in a group with --group, else in their private chat."""
    from insight_core.base.errors import validated
    from insight_core.memory.notes import Note, add_note

    if general and group:
        raise typer.BadParameter("give --general or --group, not both")
    scope = "general" if general else "group" if group else "private"
    with open_workspace(create=bot is not None) as workspace:
        fields = {"text": text, "topic": topic, "affect": affect, "pinned": pin, "scope": scope}
        note = validated(Note, fields | {"bot_id": _bot(workspace, bot), "user_id": user, "group_id": group})
        _print(workspace, [add_note(workspace.store, note, workspace.settings, workspace.clock())], as_json)


@memory.command("list")
def list_(
    user: User = None,
    group: InGroup = None,
    bot: Bot = None,
    everything: Annotated[bool, typer.Option("--all", help="Faded and superseded ones too.")] = False,
    as_json: AsJson = False,
) -> None:
    """List memories of every layer, newest first."""
    from insight_core.admin.memories import find_memories

    with open_workspace() as workspace:
        _print(workspace, find_memories(workspace, bot, user, group, everything=everything), as_json)


@memory.command()
def search(
    text: Words,
    user: User = None,
    group: InGroup = None,
    bot: Bot = None,
    limit: Annotated[int, typer.Option(min=1, max=100)] = 10,
    as_json: AsJson = False,
) -> None:
    """Show what TEXT would bring to mind in a group, or in a person's private chat."""
    import asyncio

    from insight_core.admin.memories import recall_once
    from insight_core.base.messages.private import private_chat_id
    from insight_core.db.scope import Viewer

    if not (user or group):
        raise typer.BadParameter("name the chat with --group or --user")
    with open_workspace() as workspace:
        bot_id = _bot(workspace, bot)
        viewer = Viewer.in_chat(bot_id, group or private_chat_id(bot_id, user or ""), user or "")
        _print(workspace, asyncio.run(recall_once(workspace, viewer, text, limit)), as_json)


@memory.command()
def correct(memory_id: MemoryId, text: Words, as_json: AsJson = False) -> None:
    """Replace a memory's words, even if it is pinned. The old one can be restored."""
    from insight_core.admin.memories import changing_memory
    from insight_core.base.errors import validated
    from insight_core.memory import events, notes, screening

    with open_workspace() as workspace:
        with changing_memory(workspace, memory_id) as connection:
            new = events.correct(connection, memory_id, validated(notes.Words, text), workspace.clock())
            screening.require_fit(connection, new, workspace.settings)
        _print(workspace, [new], as_json)


@memory.command()
def restore(memory_id: MemoryId, as_json: AsJson = False) -> None:
    """Believe a superseded or faded memory again."""
    from insight_core.admin.memories import changing_memory
    from insight_core.memory import events, screening

    with open_workspace() as workspace:
        with changing_memory(workspace, memory_id) as connection:
            restored = events.restore(connection, memory_id, workspace.clock())
            screening.require_fit(connection, restored, workspace.settings)
        _print(workspace, [restored], as_json)


@memory.command()
def pin(memory_id: MemoryId, undo: Undo = False, as_json: AsJson = False) -> None:
    """Keep a memory from fading."""
    from insight_core.admin.memories import changing_memory
    from insight_core.memory.events import set_pinned
    from insight_core.memory.screening import require_fit

    with open_workspace() as workspace:
        with changing_memory(workspace, memory_id) as connection:
            changed = set_pinned(connection, memory_id, pinned=not undo)
            if changed.pinned:
                require_fit(connection, changed, workspace.settings)
        _print(workspace, [changed], as_json)


@memory.command()
def delete(memory_id: MemoryId) -> None:
    """Delete one memory. `insight forget` erases a whole person."""
    from insight_core.admin.memories import changing_memory
    from insight_core.memory.events import discard

    with open_workspace() as workspace, changing_memory(workspace, memory_id) as connection:
        discard(connection, memory_id)
    say(f"Deleted memory {memory_id}.")


@memory.command()
def link(users: Annotated[list[str], typer.Argument(metavar="USER...")], undo: Undo = False) -> None:
    """Treat these accounts as one person: each private chat then sees the others' memories."""
    from insight_core.db.identities import link_accounts, unlink_accounts

    if len(set(users)) < 2 and not undo:
        raise typer.BadParameter("name at least two accounts")
    with open_workspace() as workspace, workspace.store.write() as connection:
        if undo:
            unlink_accounts(connection, users)
        say(
            f"Unlinked {', '.join(users)}."
            if undo
            else f"One person: {', '.join(link_accounts(connection, users))}."
        )


@memory.command()
def export(
    user: User = None,
    bot: Bot = None,
    form: Annotated[Literal["jsonl", "markdown"], typer.Option("--format")] = "jsonl",
    as_json: AsJson = False,
) -> None:
    """Print every memory as JSON Lines, or one person's portrait as Markdown."""
    from insight_core.admin.memories import find_memories, memory_row
    from insight_core.pipeline.memory.portraits import portrait

    with open_workspace() as workspace:
        if form == "jsonl" or as_json:
            print_json(
                memory_row(workspace, each) for each in find_memories(workspace, bot, user, everything=True)
            )
        elif user:
            say(portrait(user, find_memories(workspace, bot, user), workspace.settings.timezone))
        else:
            raise typer.BadParameter("a portrait needs --user")


def _bot(workspace: Workspace, named: str | None) -> str:
    from insight_core.admin.memories import known_bots

    if named:
        return named
    if len(bots := known_bots(workspace)) != 1:
        raise typer.BadParameter(f"name the bot with --bot (known: {', '.join(bots) or 'none'})")
    return bots[0]


def _print(workspace: Workspace, memories: list[Memory], as_json: bool) -> None:
    from insight_core.admin.memories import memory_row

    rows = (memory_row(workspace, each) for each in memories)
    print_rows(["id", "day", "layer", "scope", "place", "user_id", "state", "text"], rows, as_json)
