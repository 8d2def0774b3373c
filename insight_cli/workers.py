"""Commands for sweeping on several machines."""

import typer

app = typer.Typer()
