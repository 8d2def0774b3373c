"""Commands that show what is stored and learned. None of them loads Dagster."""

from typing import Annotated

import typer

from insight_cli.options import AsJson, Group, OnlyGroup, chosen_groups, open_workspace
from insight_cli.output import err, print_json, print_rows, say

app = typer.Typer()


@app.command()
def status(group: OnlyGroup = None, as_json: AsJson = False) -> None:
    """One row a group: what it holds, and why."""
    from insight_core.pipeline.overview import status_rows

    with open_workspace() as workspace:
        rows = status_rows(workspace, chosen_groups(workspace, group))
    print_rows(
        ["bot_id", "group_id", "messages", "pairs_pending", "examples", "stale_labels", "state"],
        rows,
        as_json,
    )
    for cause in sorted({f"{row['state']}: {row['cause']}" for row in rows if row["cause"] and not as_json}):
        say(cause)


@app.command()
def pairs(group: OnlyGroup = None, as_json: AsJson = False) -> None:
    """List the candidate pairs and what became of them."""
    from insight_core.db.pairs import pairs_with_states

    with open_workspace() as workspace, workspace.store.read() as connection:
        rows = (
            {
                "bot_id": chat.bot_id,
                "group_id": chat.group_id,
                "trigger_id": pair.trigger_id,
                "reply_id": pair.reply_id,
                "kind": pair.kind,
                "link": "quoted" if pair.quoted else "inferred",
                "confidence": pair.confidence,
                "score": pair.score,
                "state": state,
                "trigger": pair.trigger_text,
                "reply": pair.reply_text,
            }
            for chat in chosen_groups(workspace, group)
            for pair, state in pairs_with_states(connection, chat.id)
        )
        print_rows(["group_id", "kind", "link", "state", "trigger", "reply"], rows, as_json)


@app.command()
def show(group: Group, as_json: AsJson = False) -> None:
    """Show what a group has taught, and where its other messages were dropped."""
    from insight_cli.profile_view import print_group, read_learned

    with open_workspace() as workspace:
        (chat,) = chosen_groups(workspace, group)
        if as_json:
            profile, shape = read_learned(workspace, chat)
            print_json([profile.model_dump(mode="json") | {"reply_shape": shape.model_dump(mode="json")}])
        else:
            print_group(workspace, chat)


@app.command()
def guidance(
    group: Group,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="A message.")],
    as_json: AsJson = False,
) -> None:
    """Print the voice and examples that a message would get in a group."""
    from insight_cli.profile_view import card_of, guidance_for

    with open_workspace() as workspace:
        (chat,) = chosen_groups(workspace, group)
        found, voice = guidance_for(workspace, chat, text), card_of(workspace, chat)
    prompt = f"{voice}\n\n{found.render()}".strip()
    if as_json:
        print_json(
            [{"group_id": chat.group_id, "prompt": prompt, "voice": voice, "sources": found.source_ids}]
        )
    elif prompt:
        say(prompt)
    else:
        err.print("This group has taught neither a voice nor an example yet.")
