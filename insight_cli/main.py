"""The entry point. Commands import what is heavy only when they run, so that the light ones start fast."""

import logging
import sys

import typer

from insight_cli import (
    configuring,
    deciding,
    experiment,
    extracting,
    forgetting,
    health,
    history,
    inspecting,
    learning,
    lexicon,
    memories,
    pallas,
    rebinding,
    reviewing,
    running,
    spending,
    storage,
    workers,
)
from insight_cli.output import complain
from insight_core.base.errors import InsightError

app = typer.Typer(
    help="Teach a chat bot how each of its groups talks.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print local variables, chat text and keys among them
)
for commands in (
    configuring,
    running,
    history,
    pallas,
    rebinding,
    learning,
    inspecting,
    lexicon,
    reviewing,
    spending,
    experiment,
    forgetting,
    memories,
    extracting,
    deciding,
    health,
    storage,
    workers,
):
    app.add_typer(commands.app)


def run() -> None:
    # A pipe on Windows would otherwise use a code page that lacks most of what people type.
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    try:
        sys.exit(app(prog_name="insight", standalone_mode=False))
    except typer.TyperException as error:
        if message := error.format_message():
            complain(f"Error: {message}")
        sys.exit(error.exit_code)
    except typer.Abort:
        sys.exit(1)
    except (InsightError, OSError) as error:
        complain(f"Error: {error}")
        sys.exit(1)
