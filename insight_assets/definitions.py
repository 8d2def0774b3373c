"""The code location."""

import dagster as dg

from insight_assets.external import EXTERNAL_SPECS
from insight_assets.groups.assets import group_assets
from insight_assets.groups.jobs import JOBS
from insight_assets.groups.reply_links import reply_link_model
from insight_assets.groups.schedules import schedules
from insight_assets.groups.sharded import sharded_sweep_job
from insight_assets.memory.assets import MEMORY_ASSETS
from insight_assets.memory.schedules import MEMORY_JOBS, memory_schedules, paid_memory_job
from insight_assets.operations.health import health_definitions
from insight_assets.operations.housekeeping import housekeeping_definitions
from insight_core.base.home import Home
from insight_core.base.settings import load_settings
from resources.artifacts import ArtifactFolder
from resources.database import Database
from resources.llm import Llm
from resources.sweep_config import sweep_job_name
from sensors.failed_partitions import failed_partitions
from sensors.new_groups import new_groups_sensor
from sensors.settlement import exposure_settlement


def build_definitions(home: Home) -> dg.Definitions:
    artifacts, settings = ArtifactFolder(path=str(home.root)), load_settings(home)
    learning = dg.Definitions(
        assets=[*EXTERNAL_SPECS, group_assets, reply_link_model, *MEMORY_ASSETS],
        jobs=[
            *JOBS,
            *MEMORY_JOBS,
            paid_memory_job,
            *([sharded_sweep_job] if settings.workers.configured else []),
        ],
        schedules=[*schedules(settings), *memory_schedules(settings)],
        sensors=[new_groups_sensor(sweep_job_name(settings)), failed_partitions, exposure_settlement],
        resources={
            "artifacts": artifacts,
            "database": Database(artifacts=artifacts),
            "llm": Llm.of(settings),
        },
        executor=dg.in_process_executor,
    )
    return dg.Definitions.merge(learning, housekeeping_definitions(settings), health_definitions())


@dg.definitions
def defs() -> dg.Definitions:
    return build_definitions(Home.from_environment())
