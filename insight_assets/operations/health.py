"""Freshness checks and alerts.

Dagster's own freshness policies go by an asset's last event, and so would call every quiet group stale.
"""

import json
import time
from collections.abc import Iterator

import dagster as dg

from insight_assets.specs import ASSET_GROUP
from insight_core.admin.health.alerting import send_alerts
from insight_core.admin.health.examining import examine_home
from insight_core.admin.health.heartbeats import DAEMON_BEAT_SECONDS, DaemonHeartbeat, beat
from insight_core.admin.health.problems import WHEN_WELL, Problem, Report
from insight_core.base.settings import load_settings
from insight_core.base.settings.alerts import Rule
from resources.artifacts import ArtifactFolder

# An asset of their own: on a group asset they would be one more step in every sweep.
HEALTH = dg.AssetSpec(
    "health",
    description="The deployment itself. Its checks say whether the other assets are being kept fresh.",
    group_name=ASSET_GROUP,
)
_LISTED = 10


@dg.multi_asset_check(
    specs=[
        dg.AssetCheckSpec(rule.value, asset=HEALTH.key, description=f"When it passes: {WHEN_WELL[rule]}")
        for rule in Rule
    ],
    can_subset=True,
)
def health_checks(
    context: dg.AssetCheckExecutionContext, artifacts: ArtifactFolder
) -> Iterator[dg.AssetCheckResult]:
    """For the UI's Execute button. The sensor keeps the results current without a run."""
    report = examine_home(artifacts.home, load_settings(artifacts.home))
    for rule in report.judged:
        if dg.AssetCheckKey(HEALTH.key, rule.value) in context.selected_asset_check_keys:
            found = _evaluation(report, rule)
            yield dg.AssetCheckResult(
                check_name=rule.value,
                asset_key=HEALTH.key,
                passed=found.passed,
                severity=found.severity,
                description=found.description,
            )


@dg.sensor(minimum_interval_seconds=DAEMON_BEAT_SECONDS, default_status=dg.DefaultSensorStatus.RUNNING)
def health_watch(context: dg.SensorEvaluationContext, artifacts: ArtifactFolder) -> dg.SensorResult:
    """Applies the health rules and sends alerts. It launches no run, and reports only what changed."""
    home, settings = artifacts.home, load_settings(artifacts.home)
    beat(home, DaemonHeartbeat(at=time.time()))
    report = examine_home(home, settings)
    send_alerts(home, settings, report, time.time())
    before = json.loads(context.cursor or "{}")
    now = {rule: [[each.key, each.is_failure] for each in report.of(rule)] for rule in report.judged}
    return dg.SensorResult(
        asset_events=[_evaluation(report, rule) for rule in now if now[rule] != before.get(rule)],
        skip_reason=_described(report.problems) or "All is well.",
        cursor=json.dumps(before | now),
    )


def _evaluation(report: Report, rule: Rule) -> dg.AssetCheckEvaluation:
    problems = report.of(rule)
    is_failure = any(each.is_failure for each in problems)
    return dg.AssetCheckEvaluation(
        HEALTH.key,
        rule.value,
        passed=not problems,
        severity=dg.AssetCheckSeverity.ERROR if is_failure else dg.AssetCheckSeverity.WARN,
        description=_described(problems) or WHEN_WELL[rule],
    )


def _described(problems: list[Problem]) -> str:
    return "\n\n".join(map(str, problems[:_LISTED]))


def health_definitions() -> dg.Definitions:
    return dg.Definitions(assets=[HEALTH], asset_checks=[health_checks], sensors=[health_watch])
