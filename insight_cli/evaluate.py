"""Judging a group's style on its latest exchanges."""

from typing import TYPE_CHECKING, Annotated

import typer

from insight_cli.options import AsJson, Group, chosen_groups, open_workspace
from insight_cli.output import complain, err, print_json, print_table, say
from insight_core.base.errors import BudgetSpent, LlmError, SettingsError
from insight_core.style.evaluation import DEFAULT_TURNS, MOST_TURNS

if TYPE_CHECKING:
    from insight_core.db.chats import Chat
    from insight_core.style.evaluation.documents import Comparison, Evaluation
    from insight_core.workspace import Workspace

app = typer.Typer()

_SHOWN = 12  # replies side by side; `--json` and the console have them all


@app.command()
def evaluate(
    group: Group,
    llm: Annotated[
        bool,
        typer.Option("--llm", help="Also answer each turn with and without the style: two chat requests."),
    ] = False,
    turns: Annotated[
        int, typer.Option(min=1, max=MOST_TURNS, metavar="N", help="Exchanges to hold out, at most.")
    ] = DEFAULT_TURNS,
    as_json: AsJson = False,
) -> None:
    """Learn from what came before a group's latest exchanges, and see how well it fits them."""
    from insight_core.admin.evaluations import read_evaluation

    with open_workspace() as workspace:
        (chat,) = chosen_groups(workspace, group)
        if llm and not workspace.settings.llm.configured:
            raise SettingsError("--llm needs a model. Run `insight init`.")
        with err.status("Evaluating"):
            materialize(workspace, [chat], turns)
        evaluation = read_evaluation(workspace, chat)
        comparison, stopped_by = _compare(workspace, chat, turns) if llm else (None, None)
    if as_json:
        row = evaluation.model_copy(update={"comparison": comparison}).model_dump(mode="json")
        print_json([{"bot_id": chat.bot_id, "group_id": chat.group_id, **row}])
    elif not evaluation.turns:
        say(f"Group {chat.key} has too few exchanges. `insight show {chat.group_id}` says why.")
    else:
        _print_figures(chat, evaluation)
        if comparison:
            _print_comparison(comparison)
        else:
            _print_samples(evaluation)
    if stopped_by:
        done = comparison.people.replies if comparison else 0
        complain(f"Stopped after {done} of {evaluation.turns} turns: {stopped_by}")
        raise typer.Exit(0 if isinstance(stopped_by, BudgetSpent) else 1)


def materialize(workspace: Workspace, chats: list[Chat], turns: int = DEFAULT_TURNS) -> None:
    from insight_assets.launching import launcher
    from resources.instance.partition_keys import register
    from resources.sweep_config import EVALUATE_JOB, SweepConfig

    with launcher(workspace.home) as dagster:
        register(dagster.instance, chats)
        for chat in chats:
            dagster.run(EVALUATE_JOB, SweepConfig(held_out_turns=turns).as_run_config(), chat.key)


def _compare(workspace: Workspace, chat: Chat, turns: int) -> tuple[Comparison | None, LlmError | None]:
    import asyncio

    from chat_runtime.comparison import answer_both_ways
    from insight_core.admin.evaluations import keep_comparison, read_holdout
    from insight_core.style.evaluation.scoring import compare

    holdout = read_holdout(workspace, chat, turns)
    with err.status(f"Answering {len(holdout.exchanges)} turns twice"):
        answered = asyncio.run(answer_both_ways(workspace, chat, holdout))
    comparison = compare(answered.replies) if answered.replies else None
    if comparison and not keep_comparison(workspace, chat, holdout, turns, comparison):
        complain("The group changed meanwhile, so these replies are not kept for the console.")
    return comparison, answered.stopped_by


def _print_figures(chat: Chat, found: Evaluation) -> None:
    from insight_core.style.evaluation.table import shown

    say(f"Group {chat.key}: {found.turns} exchanges held out, {found.learned_pairs:,} pairs learned", "bold")
    say(
        f"  Coverage  {found.coverage:.0%} of turns get examples, {found.close_coverage:.0%} a close one; "
        f"{found.examples_used:,} different ones are used"
    )
    say(
        f"  Nearness  {found.nearness:.3f} from the nearest example to the real reply; "
        f"{found.nearness_by_chance:.3f} with other turns' examples (higher is better)"
    )
    say(
        f"  Distance  {shown(found.voice_distance)} from the voice to the real replies' habits; "
        f"{shown(found.people_distance)} from earlier replies (lower is better)\n"
    )


def _print_samples(evaluation: Evaluation) -> None:
    rows = (
        {
            "message": each.trigger,
            "people": each.people,
            "examples": "\n".join(example.reply for example in each.examples),
        }
        for each in evaluation.samples
    )
    print_table(["message", "people", "examples"], rows)


def _print_comparison(comparison: Comparison) -> None:
    from insight_core.style.evaluation.table import WRITERS, habit_rows

    print_table(
        ["habit", *WRITERS],
        (row | {"habit": row["habit"].replace("_", " ")} for row in habit_rows(comparison)),
    )
    say()
    print_table(
        ["message", *WRITERS], (dict(each, message=each.trigger) for each in comparison.replies[-_SHOWN:])
    )
