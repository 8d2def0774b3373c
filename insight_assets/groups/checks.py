"""Asset checks: one result for the whole run, and one for a partition only when it fails or recovers."""

from collections.abc import Collection, Iterator, Mapping

import dagster as dg

from insight_core.pipeline.checks import CHECKS, groups_failing
from insight_core.pipeline.run import GroupOutcome
from insight_core.workspace import Workspace

CHECK_SPECS = [
    dg.AssetCheckSpec(check.name, asset=check.asset, description=check.description) for check in CHECKS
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
                dg.AssetKey(check.asset),
                check.name,
                passed=check not in outcome.complaints,
                description=outcome.complaints.get(check),
                partition=outcome.chat.key,
            )

    def results(
        self, instance: dg.DagsterInstance, workspace: Workspace
    ) -> Iterator[dg.AssetCheckEvaluation]:
        """Over all groups, or a run of healthy ones would hide another's failure."""
        # Not AssetCheckResult, which Dagster cannot resolve in a run that has no partition.
        for check in self._checks:
            failing = [chat.key for chat in groups_failing(workspace, check)]
            named = f"Fails in {', '.join(failing[:_LISTED])}. {self.complaints.get(check.name, '')}"
            result = dg.AssetCheckEvaluation(
                dg.AssetKey(check.asset),
                check.name,
                passed=not failing,
                description=named.strip() if failing else None,
                metadata={"failing_groups": len(failing), "first_of_them": failing[:_LISTED]},
            )
            yield result
            # Dagster shows the newest row. This result fills the one that was planned when the run began,
            # so a partition's recovery would cover it.
            newest = failing and instance.get_latest_asset_check_evaluation_record(result.asset_check_key)
            if newest and newest.partition:
                instance.report_runless_asset_event(result)
