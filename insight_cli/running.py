"""Commands that keep running."""

from typing import Annotated

import typer

from insight_cli.options import open_workspace

app = typer.Typer()


@app.command()
def demo(serve: Annotated[bool, typer.Option(help="Go on to run as `up` does.")] = True) -> None:
    """Learn from the bundled sample, in a home of its own, and show the result."""
    from insight_cli.demo import enter_demo_home, learn_and_show

    enter_demo_home()
    with open_workspace(create=True) as workspace:
        learn_and_show(workspace)
    if serve:
        up()


@app.command()
def up() -> None:
    """Run the Dagster UI and daemon. Ctrl-C stops them all."""
    from insight_cli.services import run_services

    with open_workspace(create=True) as workspace:
        run_services(workspace)
