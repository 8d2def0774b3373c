"""Commands that back up, restore and move the whole home."""

import typer

app = typer.Typer()
