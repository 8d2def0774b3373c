"""Asset checks: one result for the whole run, and one for a partition only when it fails or recovers."""

from collections.abc import Collection, Iterator, Mapping

import dagster as dg

from insight_core.pipeline.checks import CHECKS, groups_failing
from insight_core.pipeline.run import GroupOutcome
from insight_core.workspace import Workspace

CHECK_SPECS = [
    dg.AssetCheckSpec(check.name, asset=check.asset.value, description=check.description) for check in CHECKS
]

_LISTED = 20


class CheckTally:
    def __init__(self, selected: Collection[str], complaints: Mapping[str, str] | None = None) -> None:
        self._checks = [check for check in CHECKS if check.name in selected]
        self.complaints = dict(complaints or {})  # the latest of each check, by its name

    def changes(self, outcome: GroupOutcome) -> Iterator[dg.AssetCheckEvaluation]:
        self.complaints |= {check.name: complaint for check, complaint in outcome.complaints.items()}
        for check in outcome.turned:
            yield dg.AssetCheckEvaluation(
                dg.AssetKey(check.asset.value),
                check.name,
                passed=check not in outcome.complaints,
                description=outcome.complaints.get(check),
                partition=outcome.chat.key,
            )

    def results(self, workspace: Workspace) -> Iterator[dg.AssetCheckEvaluation]:
        """Over all groups, or a run of healthy ones would hide another's failure."""
        # Not AssetCheckResult, which Dagster cannot resolve in a run that has no partition.
        for check in self._checks:
            failing = [chat.key for chat in groups_failing(workspace, check)]
            yield dg.AssetCheckEvaluation(
                dg.AssetKey(check.asset.value),
                check.name,
                passed=not failing,
                description=self.complaints.get(check.name),
                metadata={"failing_groups": len(failing), "first_of_them": failing[:_LISTED]},
            )
