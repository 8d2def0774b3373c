"""The folder that holds the settings and every materialized file."""

from pathlib import Path

import dagster as dg

from insight_core.base.home import Home


class ArtifactFolder(dg.ConfigurableResource[Home]):
    """The home folder. Each group's files are under data/groups/<bot>/<group>/ in it."""

    path: str

    @property
    def home(self) -> Home:
        return Home(Path(self.path))
