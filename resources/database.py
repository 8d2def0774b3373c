"""The store."""

import dagster as dg

from insight_core.workspace import Workspace
from resources.artifacts import ArtifactFolder


class Database(dg.ConfigurableResource[Workspace]):
    """SQLite or PostgreSQL, as the home's settings say. They are read anew for each run and tick, so a
    password never passes through Dagster's run config."""

    artifacts: ArtifactFolder

    def open(self) -> Workspace:
        return Workspace.open(self.artifacts.home)
