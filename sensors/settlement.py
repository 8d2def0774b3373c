"""Settles exposures and updates the verdicts, in the tick itself: a run costs seconds of CPU."""

import dagster as dg

from insight_core.pipeline.settlement import settle_exposures, trips, update_verdicts
from resources.database import Database
from resources.sweep_config import FLEET_VERDICT, SWEEP_JOB, SweepConfig


@dg.sensor(job_name=SWEEP_JOB, minimum_interval_seconds=60, default_status=dg.DefaultSensorStatus.RUNNING)
def exposure_settlement(
    context: dg.SensorEvaluationContext, database: Database
) -> dg.RunRequest | dg.SkipReason:
    """Settles exposures and rewrites the verdict files. It launches a run only to report a trip."""
    reported_until = float(context.cursor or 0)
    with database.open() as workspace:
        settled = settle_exposures(workspace)
        update_verdicts(workspace)
        new = [trip for trip in trips(workspace) if trip.at > reported_until]
    if not new:
        return dg.SkipReason(f"Settled {settled} exposures.")
    context.update_cursor(repr(max(trip.at for trip in new)))
    if keys := [trip.chat.key for trip in new if trip.chat]:
        # The whole job, as a run with no partition needs every partitioned upstream. It calls no LLM.
        return dg.RunRequest(run_config=SweepConfig(groups=keys).as_run_config())
    return dg.RunRequest(asset_selection=[dg.AssetKey(FLEET_VERDICT)], asset_check_keys=[])
