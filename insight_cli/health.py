"""Commands that check a deployment."""

import typer

app = typer.Typer()
