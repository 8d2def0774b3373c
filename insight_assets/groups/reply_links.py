"""The reply-link weights of this deployment."""

import dagster as dg

from insight_assets.events import INITIAL, markdown_table
from insight_assets.specs import ASSET_GROUP, code_link
from insight_core.pipeline.link_model import tune_link_model, usable_link_model
from resources.database import Database
from resources.instance.liveness import alive


@dg.asset(
    deps=["messages"],
    group_name=ASSET_GROUP,
    kinds={"numpy"},
    code_version="1",
    metadata=code_link(tune_link_model),
)
def reply_link_model(context: dg.AssetExecutionContext, database: Database) -> dg.MaterializeResult[None]:
    """The weights that find what a message answers, tuned on this deployment's own quotes."""
    with database.open() as workspace, alive(context, workspace.home):
        tuning = tune_link_model(workspace)
    # Pairs that were found before any tuning had the shipped weights, and stay in sync with them.
    home = workspace.home
    version = usable_link_model(home).version if home.tuned_link_model.exists() else INITIAL
    measured = {
        "previous_message_accuracy": tuning.previous_message_accuracy,
        "shipped_accuracy": tuning.shipped_accuracy,
        "current_accuracy": tuning.current_accuracy,
        "tuned_accuracy": tuning.tuned_accuracy,
    }
    accuracies = {name: round(share, 3) for name, share in measured.items() if share is not None}
    preview = markdown_table(
        "Later quotes found", {name: f"{share:.1%}" for name, share in accuracies.items()}
    )
    return dg.MaterializeResult(
        data_version=dg.DataVersion(version),
        metadata={
            "adopted": tuning.adopted,
            "reason": tuning.reason,
            "training_quotes": tuning.training_quotes,
            "held_out_quotes": tuning.held_out_quotes,
            **accuracies,
            "preview": dg.MetadataValue.md(preview if accuracies else tuning.reason),
        },
    )
