"""Taking up changes to insight.toml while the runtime runs."""

import asyncio
import logging

from insight_core.base.materialized import Watched
from insight_core.base.settings import Settings
from insight_core.base.settings.loading import current_settings
from insight_core.workspace import Workspace

log = logging.getLogger(__name__)

_RELOAD_SECONDS = 0.5


class SettingsReloader:
    def __init__(self, workspace: Workspace) -> None:
        home = workspace.home
        self._workspace = workspace
        self._file = Watched(home.settings_file, lambda _: current_settings(home), check_every=0)

    @property
    def problem(self) -> str | None:
        return self._file.problem and f"{self._file.problem} The last good settings hold."

    async def run(self) -> None:
        taken = None
        while True:
            read = await asyncio.to_thread(self._file.get)  # it waits for a file that is being saved
            if read and read is not taken:
                if changed := _changed(self._workspace.settings, read):
                    log.info("insight.toml was reloaded, with changes to %s", ", ".join(changed))
                self._workspace.settings = taken = read
            await asyncio.sleep(_RELOAD_SECONDS)


def _changed(old: Settings, new: Settings) -> list[str]:
    return [name for name in Settings.model_fields if getattr(old, name) != getattr(new, name)]
