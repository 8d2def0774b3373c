"""Asset checks: one result for the whole run, and one for a partition only when it fails or recovers."""

from collections.abc import Collection, Iterator

import dagster as dg

from insight_core.sweep.checks import CHECKS, Check
from insight_core.sweep.run import GroupOutcome

CHECK_SPECS = [
    dg.AssetCheckSpec(check.name, asset=check.asset.value, description=check.description) for check in CHECKS
]

_LISTED = 20


class CheckTally:
    def __init__(self, selected: Collection[str]) -> None:
        self._failing: dict[Check, dict[str, str]] = {check: {} for check in CHECKS if check.name in selected}

    def changes(self, outcome: GroupOutcome) -> Iterator[dg.AssetCheckEvaluation]:
        for check, complaint in outcome.complaints.items():
            self._failing[check][outcome.chat.key] = complaint
        for check in outcome.turned:
            yield dg.AssetCheckEvaluation(
                dg.AssetKey(check.asset.value),
                check.name,
                passed=check not in outcome.complaints,
                description=outcome.complaints.get(check),
                partition=outcome.chat.key,
            )

    def results(self) -> Iterator[dg.AssetCheckEvaluation]:
        # Not AssetCheckResult, which Dagster cannot resolve in a run that has no partition.
        for check, failing in self._failing.items():
            yield dg.AssetCheckEvaluation(
                dg.AssetKey(check.asset.value),
                check.name,
                passed=not failing,
                description=next(iter(failing.values()), None),
                metadata={"failing_groups": len(failing), "first_of_them": list(failing)[:_LISTED]},
            )
