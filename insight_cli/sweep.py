"""Commands that materialize assets, through Dagster."""

from collections.abc import Iterable, Mapping
from itertools import batched
from typing import TYPE_CHECKING, Annotated

import typer

from insight_cli.options import AsJson, OnlyGroup, chosen_groups, home_and_settings, open_workspace
from insight_cli.output import complain, err, print_json, print_table, say
from insight_cli.pallas import pull_from_pallas

if TYPE_CHECKING:
    from insight_core.db.chats import Chat
    from insight_core.workspace import Workspace

app = typer.Typer()


@app.command()
def sweep(
    group: OnlyGroup = None,
    max_pairs: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Pairs that each group may send to the LLM.")
    ] = None,
    rebuild: Annotated[
        bool, typer.Option("--rebuild", help="Backfill: rebuild from the database, with no LLM call.")
    ] = False,
    redo_stale: Annotated[
        bool, typer.Option("--redo-stale", help="Label again what another model or prompt labelled.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Learn now from whatever is new or pending. The run shows in the Dagster UI."""
    from insight_core.admin.erasure.upkeep import make_deletions
    from insight_core.pipeline.options import SweepOptions
    from insight_core.pipeline.overview import status_rows, sweep_summary
    from insight_core.pipeline.planning import due_for_sweep

    _, settings = home_and_settings()
    with open_workspace(create=bool(settings.pallas.database_url)) as workspace:
        if not rebuild:
            pull_from_pallas(workspace)
        chats = chosen_groups(workspace, group)
        make_deletions(workspace)  # even if no group turns out to be due
        if not (rebuild or redo_stale):
            chosen = set(chats)
            due = due_for_sweep(workspace, SweepOptions(send_partial=True, max_pairs=max_pairs))
            chats = chats if group else [chat for chat in due if chat in chosen]
        run_sweep(workspace, chats, max_pairs=max_pairs, rebuild=rebuild, redo_stale=redo_stale)
        rows = status_rows(workspace, chats)
        if as_json:
            print_json(rows)
        for line in sweep_summary(workspace, rows):
            (err.print if as_json else say)(line)
    exit_if_failed(rows, "{bot_id}:{group_id} failed: {cause}")


@app.command()
def tune(as_json: AsJson = False) -> None:
    """Tune the reply-link model on this deployment's own quotes, and keep it if it does better."""
    with open_workspace() as workspace:
        from insight_assets.launching import figures_of, launcher

        with err.status("Tuning"), launcher(workspace.home) as dagster:
            figures = figures_of(dagster.run("tune"), "reply_link_model")
    if as_json:
        print_json([figures])
        return
    say(f"{'Adopted new weights' if figures['adopted'] else 'Kept the weights'}: {figures['reason']}.")
    if accuracies := [name for name in figures if name.endswith("_accuracy")]:
        say(
            "Trained on {training_quotes:,} quotes, judged on {held_out_quotes:,} later ones.".format(
                **figures
            )
        )
        rows = (
            {"rule": name.removesuffix("_accuracy").replace("_", " "), "found": f"{figures[name]:.1%}"}
            for name in accuracies
        )
        print_table(["rule", "found"], rows)


def exit_if_failed(statuses: Iterable[Mapping[str, object]], complaint: str) -> None:
    if failed := [complaint.format_map(row) for row in statuses if row["state"] == "failed"]:
        complain("\n".join(failed))
        raise typer.Exit(1)


def run_sweep(
    workspace: Workspace,
    chats: list[Chat],
    *,
    max_pairs: int | None = None,
    rebuild: bool = False,
    redo_stale: bool = False,
) -> None:
    if not chats:
        return
    from insight_assets.launching import launcher
    from insight_core.pipeline.planning import groups_to_retry
    from insight_core.pipeline.workers import broker_url
    from resources.sweep_config import SWEEP_JOB, SweepConfig, sweep_job_name

    if workspace.settings.workers.configured:
        broker_url(workspace.home, workspace.settings)  # a mistake in the set-up needs no failed run
    with err.status(f"Sweeping {len(chats):,} groups"), launcher(workspace.home) as dagster:
        for part in batched(chats, workspace.settings.sweep.max_groups):
            config = SweepConfig(
                groups=[chat.key for chat in part],
                rebuild=rebuild,
                label_pending=not rebuild,
                redo_stale=redo_stale,
                max_pairs=max_pairs,
            )
            dagster.sweep(sweep_job_name(workspace.settings), config)
        # The sensor would do this, but no daemon need be running.
        for chat in groups_to_retry(workspace):
            dagster.run_partition(SWEEP_JOB, chat.key)
