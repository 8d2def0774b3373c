"""Commands about when the bot speaks."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from insight_cli.options import AsJson, Encoding, OnlyGroup, chosen_groups, home_and_settings, open_workspace
from insight_cli.output import complain, print_json, print_rows, say
from insight_core.base.clock import minute_of

if TYPE_CHECKING:
    from chat_runtime.proactive.replay import Replay
    from insight_core.base.messages.model import Message
    from insight_core.db.decisions import Decision
    from insight_core.threads import LinkModel
    from insight_core.workspace import Workspace

app = typer.Typer()


@app.command()
def decisions(
    group: OnlyGroup = None,
    limit: Annotated[int, typer.Option(min=1, max=10_000)] = 30,
    as_json: AsJson = False,
) -> None:
    """Show why the bot lately spoke, or did not."""
    from insight_core.base.messages.speakers import Speakers
    from insight_core.db.chats import chat_by_id
    from insight_core.db.decisions import latest_decisions
    from insight_core.db.history import read_by_seq

    with open_workspace() as workspace, workspace.store.read() as connection:
        chat_id, rows = chosen_groups(workspace, group)[0].id if group else None, []
        for decision in reversed(latest_decisions(connection, chat_id, limit=limit)):
            chat = chat_by_id(connection, decision.chat_id)
            messages = sorted(
                read_by_seq(connection, chat, Speakers(), decision.message_seqs), key=lambda each: each.seq
            )
            rows.append(_row(workspace, chat.group_id, decision, messages))
        print_rows(
            ["when", "group_id", "kind", "outcome", "removed", "interest", "last_message"], rows, as_json
        )


@app.command()
def replay(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="Chat history, in any format that `import` reads.")
    ],
    llm: Annotated[bool, typer.Option("--llm", help="Really ask the model, on today's budget.")] = False,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Show when the bot would have spoken, and what it would cost. Sends and stores no message."""
    import asyncio
    from contextlib import nullcontext

    from chat_runtime.proactive.replay import CountingGate, Replay
    from insight_cli.history import import_file
    from insight_core.base.errors import SettingsError
    from insight_core.pipeline.link_model import current_link_model
    from insight_core.workspace import scratch_workspace

    home, settings = home_and_settings()
    if llm and not settings.llm.configured:
        raise SettingsError("--llm needs an endpoint. Run `insight init`.")
    with (
        open_workspace(create=True) if llm else nullcontext() as payer,
        scratch_workspace(settings.with_every_group_active()) as workspace,
    ):
        report = import_file(workspace, file, encoding=encoding)
        run = Replay(workspace, CountingGate(workspace, payer))
        asyncio.run(_print_replay(run, current_link_model(home), as_json))
    if run.gate.refusal:
        complain(f"Some calls were not made: {run.gate.refusal}.")
    if report.bad:
        raise typer.Exit(1)


async def _print_replay(run: Replay, model: LinkModel, as_json: bool) -> None:
    from insight_core.db.usage import Unit
    from insight_core.llm.budget import MILLION
    from insight_core.llm.costs import cost_of

    replies = 0
    async for each in run.run(model):
        row = _row(run.workspace, each.group_id, each.decision, each.messages) | {"reply": each.reply}
        replies += bool(each.reply)
        if as_json:
            print_json([row])
        elif each.decision.outcome != "no_interest":
            said = "".join(f"\n    → {bubble}" for bubble in each.reply)
            say("{when}  {group_id}  {kind}: {outcome}  {last_message}".format(**row) + said)
    calls = run.gate.calls
    costs = [cost_of(tokens, purpose, run.workspace.settings) for purpose, tokens in run.gate.tokens.items()]
    tokens, cost = sum(each.of(Unit.TOKENS) for each in costs), sum(each.cost for each in costs) / MILLION
    totals = {"messages": run.messages, "llm_calls": calls.total(), "replies": replies}
    if as_json:
        print_json([totals | {"calls": calls, "tokens": tokens, "cost": cost}])
        return
    say("{messages:,} messages, {llm_calls:,} LLM calls, {replies:,} replies.".format(**totals), style="bold")
    say(f"About {tokens:,} tokens" + (f", costing about {cost:.2f}." if cost else "."))
    if not run.workspace.settings.persona.interests:
        say("persona.interests is empty, so only trending words can draw the bot.")


def _row(
    workspace: Workspace, group_id: str, decision: Decision, messages: Sequence[Message]
) -> dict[str, object]:

    from insight_core.base.text import one_line

    return {
        "time": int(decision.time),
        "when": minute_of(decision.time, workspace.settings.timezone),
        "group_id": group_id,
        "kind": decision.kind,
        "outcome": decision.outcome,
        "removed": ", ".join(decision.removed),
        "topic_id": decision.topic and str(decision.topic),
        "interest": decision.scores.get("interest", ""),
        "scores": decision.scores,
        "turn_id": decision.turn_id,
        "reply_ids": list(decision.reply_ids),
        "source_ids": list(decision.source_ids),
        "memory_ids": [str(each) for each in decision.memory_ids],
        "message_id": messages[-1].message_id if messages else None,
        "message_ids": [message.message_id for message in messages],
        "last_message": one_line(messages[-1].text)[:60] if messages else "",
    }
