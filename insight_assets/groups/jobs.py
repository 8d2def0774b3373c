"""Jobs."""

import dagster as dg

from insight_assets.groups.assets import group_assets
from insight_assets.groups.reply_links import reply_link_model
from insight_core.pipeline.options import FREQUENT_ASSETS, Asset
from resources.sweep_config import SWEEP_JOB

sweep_job = dg.define_asset_job(SWEEP_JOB, [group_assets], description="From new messages to profiles.")
# In a run with no partition, Dagster fails a step whose partitioned upstream is not selected with it.
refresh_job = dg.define_asset_job(
    "refresh",
    sorted(asset.value for asset in FREQUENT_ASSETS | {Asset.MESSAGES}),
    description="Reply shapes and lexicons.",
)
tune_job = dg.define_asset_job("tune", [reply_link_model], description="Tune the reply-link model.")

JOBS = [sweep_job, refresh_job, tune_job]
