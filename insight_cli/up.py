"""Commands that keep running."""

import logging
import sys
from collections.abc import Iterator
from typing import Annotated

import typer

from insight_cli.options import chosen_groups, open_workspace
from insight_cli.output import complain, err, say

app = typer.Typer()


@app.command()
def demo(
    go_on: Annotated[bool, typer.Option("--serve/--no-serve", help="Go on to run as `up` does.")] = True,
) -> None:
    """Learn from the bundled sample, in a home of its own, and show the result."""
    from insight_cli.demo import enter_demo_home, learn_and_show

    enter_demo_home()
    with open_workspace(create=True) as workspace:
        learn_and_show(workspace)
    if go_on:
        up()


@app.command()
def up() -> None:
    """Run the Dagster UI and daemon, and the chat runtime. Ctrl-C stops them all."""
    from insight_cli.services import run_services

    with open_workspace(create=True) as workspace:
        run_services(workspace)


@app.command()
def serve(
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, metavar="N", help="In place of serve.port.")
    ] = None,
) -> None:
    """Run the chat runtime alone: OneBot and the sidecar API."""
    from insight_cli.process_cleanup import stop_when_input_closes

    stop_when_input_closes()  # first, so that a stop need not wait for the start
    from chat_runtime import server

    logging.getLogger("chat_runtime").setLevel(logging.INFO)
    with open_workspace(create=True) as workspace, workspace.home.serving():
        settings = workspace.settings
        port = port or settings.serve.port
        address = f"{settings.serve.host}:{port}"
        token = "the setting `token`" if settings.token else f"in {workspace.home.token_file}"
        ready = f"Console: http://{address}/  OneBot: ws://{address}/onebot/v11/ws  The token is {token}."
        server.serve(workspace, port, lambda: say(ready))


@app.command()
def chat(
    group: Annotated[
        str | None, typer.Option(metavar="ID", help="Talk as in this group, with its style.")
    ] = None,
) -> None:
    """Talk to the bot in the terminal, through the same turn as on QQ. The conversation is not stored."""
    from chat_runtime.runtime import Runtime
    from chat_runtime.terminal import talk
    from insight_core.base.messages.ids import numeric_order
    from insight_core.base.messages.private import private_chat_id
    from insight_core.db.chats import local_bots

    with open_workspace(create=group is None) as workspace:
        user_id = workspace.settings.owner or "terminal"
        if group:
            (chosen,) = chosen_groups(workspace, group)
            bot_id, chat_id = chosen.bot_id, chosen.group_id
        else:
            with workspace.store.read() as connection:
                bot_id = min(local_bots(connection), key=numeric_order, default="local")
            chat_id = private_chat_id(bot_id, user_id)
        name = workspace.settings.for_group(chat_id).persona.name
        answered = talk(
            Runtime(workspace),
            bot_id=bot_id,
            chat_id=chat_id,
            user_id=user_id,
            lines=_typed_lines(),
            say=lambda bubble: say(f"{name}: {bubble}"),
            explain=lambda reason: complain(f"No reply: {reason}"),
        )
    if not answered:
        raise typer.Exit(1)


def _typed_lines() -> Iterator[str]:
    if not sys.stdin.isatty():
        yield from sys.stdin
        return
    err.print("Type a message. Ctrl-C ends the chat.")
    try:
        while True:
            yield input("> ")
    except EOFError, KeyboardInterrupt:
        err.print()
