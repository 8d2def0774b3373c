"""All the commands. They import what is heavy only when they run, so that the light ones start fast."""

import sys
from importlib import metadata
from typing import Annotated

import typer

from insight_cli import (
    backup,
    decisions,
    evaluate,
    examples,
    experiment,
    extract,
    forget,
    health,
    history,
    init,
    lexicon,
    memory,
    pallas,
    rebind,
    status,
    sweep,
    up,
    usage,
    worker,
)
from insight_cli.interruption import INTERRUPTED
from insight_cli.output import complain, say
from insight_core.base.errors import InsightError

app = typer.Typer(
    help="Teach a chat bot how each of its groups talks.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print local variables, chat text and keys among them
)
for commands in (
    init,
    up,
    history,
    pallas,
    rebind,
    sweep,
    status,
    evaluate,
    lexicon,
    examples,
    usage,
    experiment,
    forget,
    memory,
    extract,
    decisions,
    health,
    backup,
    worker,
):
    app.add_typer(commands.app)


@app.callback(invoke_without_command=True)
def _options(version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
    if version:
        say(f"insight {metadata.version('group-insight')}")
        raise typer.Exit


def run_command() -> None:
    # A pipe on Windows would otherwise use a code page that lacks most of what people type.
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    try:
        status = app(prog_name="insight", standalone_mode=False)
        if status == INTERRUPTED:  # all that Typer leaves of it
            raise KeyboardInterrupt
        sys.exit(status)
    except typer.TyperException as error:
        if message := error.format_message():
            complain(f"Error: {message}")
        sys.exit(error.exit_code)
    except typer.Abort:
        sys.exit(1)
    except (InsightError, OSError) as error:
        complain(f"Error: {error}")
        sys.exit(1)
