"""The run config of the group assets, which schedules, sensors, the CLI and the launchpad all fill in."""

from collections.abc import Iterable

import dagster as dg
from pydantic import Field

from insight_core.store.chats import Chat

SWEEP_OP = "group_assets"
SWEEP_JOB = "sweep"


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

    def as_run_config(self) -> dg.RunConfig:
        return dg.RunConfig(ops={SWEEP_OP: self})


def unattended_sweep(chats: Iterable[Chat], *, pull_first: bool = False) -> dg.RunConfig:
    return SweepConfig(
        groups=[chat.key for chat in chats],
        pull_first=pull_first,
        label_pending=True,
        explain_slang=True,
        send_partial=False,
    ).as_run_config()
