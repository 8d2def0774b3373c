"""The run config of the group assets, which schedules, sensors, the CLI and the launchpad all fill in."""

from collections.abc import Iterable

import dagster as dg
from pydantic import Field

from insight_core.base.settings import Settings
from insight_core.db.chats import Chat
from insight_core.pipeline.options import SweepOptions
from insight_core.style.evaluation import DEFAULT_TURNS, MOST_TURNS

SWEEP_OP = "group_assets"
SWEEP_JOB = "sweep"
PAID_SWEEP_JOB = "paid_sweep"
EVALUATE_JOB = "evaluate"
FLEET_VERDICT = "fleet_verdict"
# With workers, these take their place in runs that have no partition.
PLAN_OP = "plan_shards"
SHARDED_JOB = "sharded_sweep"
COMMON_GROUND_TAG = ".dagster/insight_common_ground"  # the UI hides tags with this prefix


class SweepConfig(dg.Config):
    groups: list[str] = Field(
        default=[],
        description="Partition keys, for a run that has no partition. Empty means every group that is due.",
    )
    pull_first: bool = Field(default=False, description="Read what is new in Pallas-Bot's table first.")
    rebuild: bool = Field(default=False, description="Treat a run that has no partition as a backfill.")
    label_pending: bool = Field(default=False, description="Call the LLM for pairs that wait for a label.")
    explain_slang: bool = Field(default=False, description="Call the LLM for terms that wait to be vetted.")
    redo_stale: bool = Field(default=False, description="Label again what another model or prompt labelled.")
    send_partial: bool = Field(default=True, description="Send a batch even if it is not full.")
    max_pairs: int | None = Field(
        default=None, ge=0, description="Pairs a group may send, if not its setting."
    )
    held_out_turns: int = Field(
        default=DEFAULT_TURNS,
        ge=1,
        le=MOST_TURNS,
        description="Exchanges that `style_evaluations` judges on.",
    )

    def as_run_config(self, job: str = SWEEP_JOB) -> dg.RunConfig:
        return dg.RunConfig(ops={PLAN_OP if job == SHARDED_JOB else SWEEP_OP: self})

    def options(
        self, assets: frozenset[str], checks: frozenset[str], *, partitioned: bool = False, paid: bool = False
    ) -> SweepOptions:
        return SweepOptions(
            assets=assets,
            checks=checks,
            backfill=partitioned or self.rebuild,
            partitioned=partitioned,
            label_pending=self.label_pending or paid,
            explain_slang=self.explain_slang or paid,
            redo_stale=self.redo_stale,
            send_partial=self.send_partial,
            max_pairs=self.max_pairs,
            held_out_turns=self.held_out_turns,
        )


def sweep_job_name(settings: Settings) -> str:
    """The job that sweeps many groups at once."""
    return SHARDED_JOB if settings.workers.configured else SWEEP_JOB


def unattended_sweep(job: str, chats: Iterable[Chat], *, pull_first: bool = False) -> dg.RunConfig:
    keys = [chat.key for chat in chats]
    return SweepConfig(
        groups=keys, pull_first=pull_first, label_pending=True, explain_slang=True, send_partial=False
    ).as_run_config(job)
