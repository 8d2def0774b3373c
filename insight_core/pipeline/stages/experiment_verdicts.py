"""Whether style does a group harm."""

from insight_core.experiment.judging import read_verdict
from insight_core.experiment.verdicts import VERDICT_FILE, Verdict
from insight_core.pipeline.record import GroupRecord
from insight_core.pipeline.stage import Built, Cadence, Stage, columns_of


def build(group: GroupRecord) -> Built:
    return verdict_view(read_verdict(group.deployment, group.connection, group.chat))


def verdict_view(verdict: Verdict) -> Built:
    outcomes = {
        f"{name}_{kind}": getattr(arm, kind)
        for name, arm in {"injected": verdict.injected, "control": verdict.control}.items()
        for kind in ("group_days", "turns", "follow_ups", "negatives")
    }
    figures = {"state": verdict.state.value, "reason": verdict.reason}
    return Built(verdict.model_dump_json().encode(), 1, figures, {"Outcome": outcomes})


STAGE = Stage(
    name="experiment_verdicts",
    description="One row is how the group's replies fare with and without its style.",
    upstream=("exposure_outcomes",),
    cadence=Cadence.EXPERIMENT,
    columns=columns_of(Verdict),
    lineage={
        each: ["exposure_outcomes.control", "exposure_outcomes.day", "exposure_outcomes.outcome"]
        for each in ("state", "injected", "control", "z")
    },
    file=VERDICT_FILE,
    build=build,
)
