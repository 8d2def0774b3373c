"""Commands for moving from Pallas-Bot."""

from typing import TYPE_CHECKING

from insight_cli.output import complain, err

if TYPE_CHECKING:
    from insight_core.workspace import Workspace


def follows_pallas() -> bool:
    from insight_core.home import Home
    from insight_core.settings import load_settings

    return bool(load_settings(Home.from_environment()).pallas.database_url)


def pull_from_pallas(workspace: "Workspace") -> None:
    if not workspace.settings.pallas.database_url:
        return
    from insight_core.pallas.following import pull

    with err.status("Reading Pallas-Bot's messages"):
        outcome = pull(workspace)
    if outcome.stored:
        err.print(f"Stored {outcome.stored:,} new messages from Pallas-Bot.")
    for problem in outcome.problems:
        complain(problem)
