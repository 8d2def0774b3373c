"""Jobs."""

import dagster as dg

from insight_assets.groups.assets import group_assets
from insight_assets.groups.reply_links import reply_link_model
from insight_core.pipeline.stage import Cadence
from insight_core.pipeline.stages import with_cadence
from resources.llm import PAID
from resources.sweep_config import EVALUATE_JOB, PAID_SWEEP_JOB, SWEEP_JOB

sweep_job = dg.define_asset_job(SWEEP_JOB, [group_assets], description="From new messages to profiles.")
paid_sweep_job = dg.define_asset_job(
    PAID_SWEEP_JOB,
    [group_assets],
    description="A sweep that sends the waiting pairs and terms to the LLM, within the budget.",
    run_tags=PAID,
)
refresh_job = dg.define_asset_job(
    "refresh", sorted(with_cadence(Cadence.REFRESH)), description="Reply shapes and lexicons."
)
evaluate_job = dg.define_asset_job(
    EVALUATE_JOB, ["style_evaluations"], description="Judge a group's style on its latest exchanges."
)
tune_job = dg.define_asset_job("tune", [reply_link_model], description="Tune the reply-link model.")

JOBS = [sweep_job, paid_sweep_job, refresh_job, evaluate_job, tune_job]
