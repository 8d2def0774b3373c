"""Memories written through one workspace and recalled through another, as two processes would."""

import asyncio

from insight_core.base.clock import DAY
from insight_core.db.memories import add_memory
from insight_core.db.scope import Viewer
from insight_core.models.memories import Memory, Place, Scope

PRIVATE, GROUP = Place("1", Scope.PRIVATE, "ann"), Place("1", Scope.GROUP, "100")


class Mind:
    def __init__(self, open_workspace, **settings):
        self.writer, self.workspace = open_workspace(), open_workspace(**settings)
        self._runner, self._gate = asyncio.Runner(), self.workspace.gate()
        self._recaller = self.workspace.recaller(self._gate)

    def __enter__(self):
        self._runner.run(self._gate.__aenter__())
        return self

    def __exit__(self, *exception):
        self._runner.run(self._gate.__aexit__(*exception))
        self._runner.close()

    def write(self, change, *arguments):
        with self.writer.store.write() as connection:
            return change(connection, *arguments)

    def add(self, text, place=PRIVATE, who="ann", days_ago=0, **fields):
        time = self.workspace.clock() - days_ago * DAY
        return self.write(
            add_memory, Memory(place=place, subject=who, author=who, text=text, time=time, **fields)
        )

    def recall(self, text, place=PRIVATE, who="ann", limit=5, **options):
        found = self._runner.run(self._recaller.recall(Viewer(place, who), text, limit, **options))
        return [each.text for each in found]
