"""`insight evaluate`, from the command to Dagster and the console."""

import json

import dagster as dg
from typer.testing import CliRunner

from insight_assets.launching import launcher
from insight_cli.app import app
from tests.support.chat import BOT, exchanges, store, sweep
from tests.support.scripted_llm import completion


def evaluate(*options, env):
    done = CliRunner().invoke(app, ["evaluate", "1", *options], env=env, catch_exceptions=False)
    assert done.exit_code == 0
    return done


def test_the_command_reports_figures_to_dagster_and_replies_to_the_console(
    open_workspace, insight, llm, home, start_live
):
    workspace = open_workspace()
    store(workspace, exchanges(60))
    sweep(workspace)
    assert "--llm needs a model" in insight("evaluate", 1, "--llm", status=1).stderr

    row = json.loads(evaluate("--turns", "5", "--json", env=llm.environment).stdout)
    assert (row["group_id"], row["turns"], row["coverage"], llm.requests) == ("1", 5, 1, [])

    llm.script = lambda request: completion("先歇着 a<b 就行" + "！" * len(llm.requests))
    done = evaluate("--llm", env=llm.environment | {"INSIGHT_BUDGET__CHAT": "7"})
    assert "Stopped after 3 of 30 turns: today's chat budget of 7 requests is spent" in done.stderr
    assert all(each in done.stdout for each in ("ending exclamation", "distance", "先歇着"))

    with launcher(home) as dagster:
        latest, _ = dagster.instance.fetch_materializations(dg.AssetKey("style_evaluations"), 5).records
    event = latest.asset_materialization
    assert (event.partition, event.metadata["turns"].value) == (f"{BOT}:1", 30)
    assert repr(event.metadata).isascii()

    live = start_live()
    page = live.http.get("/console/groups/1", headers={"Accept-Language": "en"}).text
    assert all(each in page for each in ("先歇着 a&lt;b", "Distance from people", "本群说话习惯"))
