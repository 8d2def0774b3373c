"""Dagster, without its daemon."""

from datetime import UTC, datetime

import dagster as dg

from insight_assets.definitions import build_definitions
from insight_core.pipeline.stage import Cadence
from insight_core.pipeline.stages import STAGES, with_cadence
from resources.partitions import group_partitions


class Pipeline:
    """A home's definitions on its real instance, driven as the daemon would drive them."""

    def __init__(self, home, instance):
        self.instance = instance
        self.definitions = build_definitions(home)
        self._cursors = {}

    def run(self, job="sweep", config=None, **options):
        return self.definitions.resolve_job_def(job).execute_in_process(
            config, self.instance, raise_on_error=False, **options
        )

    def tick_schedule(self, name):
        schedule = self.definitions.resolve_schedule_def(name)
        with dg.build_schedule_context(
            self.instance,
            datetime.now(UTC),
            repository_def=self.definitions.get_repository_def(),
            resources=self.definitions.resources,
        ) as context:
            return self._launch(schedule.job_name, schedule.evaluate_tick(context))

    def tick_sensor(self, name):
        sensor = self.definitions.resolve_sensor_def(name)
        with dg.build_sensor_context(
            instance_ref=self.instance.get_ref(),
            cursor=self._cursors.get(name),
            definitions=self.definitions,
            resources=self.definitions.resources,
        ) as context:
            tick = sensor.evaluate_tick(context)
        self._cursors[name] = tick.cursor
        return self._launch(sensor.job_name, tick)

    def colours(self, asset="style_profiles"):
        keys = group_partitions.get_partition_keys(dynamic_partitions_store=self.instance)
        found = self.instance.get_status_by_partition(dg.AssetKey(asset), keys, group_partitions)
        return [found[key] and {"MATERIALIZED": "green", "FAILED": "red"}[found[key].name] for key in keys]

    def all_green(self):
        """Some may also be missing: the experiment's until the bot has replied, and those made on request."""
        optional = with_cadence(Cadence.EXPERIMENT) | with_cadence(Cadence.REQUEST)
        return all(
            colour == "green" or (colour is None and asset in optional)
            for asset in STAGES
            for colour in self.colours(asset)
        )

    def _launch(self, job, tick):
        return [
            self.run(job, request.run_config, tags=request.tags, asset_selection=request.asset_selection)
            for request in tick.run_requests
        ]
