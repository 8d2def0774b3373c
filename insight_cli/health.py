"""Commands that check a deployment."""

import time
from dataclasses import asdict
from typing import Annotated

import typer

from insight_cli.options import AsJson, home_and_settings
from insight_cli.output import print_json, say

app = typer.Typer()

_STYLES = {"failure": "red", "warning": "yellow"}


@app.command()
def doctor(
    ask_model: Annotated[
        bool, typer.Option("--llm/--no-llm", help="Spend one small request on testing the model.")
    ] = True,
    as_json: AsJson = False,
) -> None:
    """Check the set-up and the health rules, and run a made-up chat through a scratch store."""
    from insight_cli.doctor.checkup import check_up
    from insight_core.base.home import Home

    failed = False
    for finding in check_up(Home.from_environment(), ask_model=ask_model):
        failed |= finding.status == "failure"
        if as_json:
            print_json([asdict(finding)])
            continue
        say(f"{finding.status:<8} {finding.check:<11} {finding.detail}", _STYLES.get(finding.status))
        if finding.advice:
            say(f"{'':<21}{finding.advice}")
    if failed:
        raise typer.Exit(1)


@app.command()
def alert(
    test: Annotated[bool, typer.Option("--test", help="Send a test message instead.")] = False,
) -> None:
    """Apply the health rules once and send the alerts that are due. `up` and `serve` do so by themselves."""
    from insight_core.admin.health.alerting import send_alerts
    from insight_core.admin.health.examining import examine_home
    from insight_core.admin.health.ledger import read_ledger
    from insight_core.admin.health.webhook import Undelivered, post
    from insight_core.base.errors import SettingsError

    home, settings = home_and_settings()
    if settings.alerts.webhook_url is None:
        raise SettingsError(f"alerts.webhook_url is not set (in {home.settings_file} or the environment)")
    if test:
        post(settings.alerts, "This is a test.", {"event": "test"})
        say("The webhook took the test message.")
        return
    send_alerts(home, settings, examine_home(home, settings), time.time())
    if failure := read_ledger(home).failure:
        raise Undelivered(failure)
