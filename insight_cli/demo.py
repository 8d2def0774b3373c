"""The demo: the bundled sample, learned in a home of its own."""

import os
from importlib.resources import as_file, files

from insight_assets.launching import launcher
from insight_assets.memory.schedules import MEMORY_JOBS
from insight_cli import evaluate
from insight_cli.demo_scenes import stage_scenes
from insight_cli.history import import_file
from insight_cli.options import chosen_groups
from insight_cli.output import say
from insight_cli.profile_view import card_of, guidance_for, print_group
from insight_cli.sweep import run_sweep
from insight_core.base.home import Home
from insight_core.workspace import Workspace

_MESSAGE = "终于成功了"


def enter_demo_home() -> None:
    """Point this process and its children away from the real store, endpoint and accounts."""
    root = Home.from_environment().data / "demo"
    for name in list(os.environ):
        if name.upper().startswith("INSIGHT_") and not name.upper().endswith("PORT"):
            del os.environ[name]
    os.environ["INSIGHT_HOME"] = str(root)
    os.environ["INSIGHT_EXPERIMENT__CONTROL_SHARE"] = (
        "0"  # or on some days its playground would show no style
    )


def learn_and_show(workspace: Workspace) -> None:
    with as_file(files("insight_core") / "sample" / "messages.jsonl") as sample:
        report = import_file(workspace, sample)
    chats = chosen_groups(workspace, None)
    say(f"Learning from {report.read} model-written messages in {len(chats)} groups, with no LLM.\n")
    with launcher(workspace.home) as dagster:
        dagster.run("tune")  # first, or the pairs would be out of date with the weights
    run_sweep(workspace, chats, rebuild=True)
    stage_scenes(workspace, chats)
    run_sweep(workspace, chats)  # to report the verdicts that follow from those
    evaluate.materialize(workspace, chats)
    with launcher(workspace.home) as dagster:
        for job in MEMORY_JOBS:
            dagster.run_for_bot(job.name, chats[0].bot_id)
    for chat in chats:
        print_group(workspace, chat, shown=4, with_voice=False)
        say()
    for chat in chats:
        say(f"In group {chat.group_id}, a model that answers “{_MESSAGE}” is told:", style="bold")
        say(card_of(workspace, chat))
        say(guidance_for(workspace, chat, _MESSAGE).render() + "\n")
    say(f"To look around with the other commands, set INSIGHT_HOME={workspace.home.root}")
