"""Storing what a reader yields, in flat memory."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass

from insight_core.importers.lines import BadLine
from insight_core.messages.matching import Source
from insight_core.messages.model import Sighting
from insight_core.store.recording import record
from insight_core.workspace import Workspace

# Enough that each of a thousand interleaved groups gets a run of rows, which is far cheaper to write.
_CHUNK_MESSAGES = 50_000
_CHUNK_CHARACTERS = 10_000_000


@dataclass
class ImportReport:
    read: int = 0
    stored: int = 0
    bad: int = 0

    @property
    def duplicates(self) -> int:
        return self.read - self.stored - self.bad

    def counts(self) -> dict[str, int]:
        return asdict(self) | {"skipped": self.read - self.stored, "duplicates": self.duplicates}


def import_messages(
    workspace: Workspace, items: Iterable[Sighting | BadLine], on_bad_line: Callable[[BadLine], None]
) -> ImportReport:
    report, source = ImportReport(), Source()
    chunk: list[Sighting] = []
    characters = 0
    for item in items:
        report.read += 1
        if isinstance(item, BadLine):
            report.bad += 1
            on_bad_line(item)
            continue
        chunk.append(item)
        characters += len(item.text)
        if len(chunk) == _CHUNK_MESSAGES or characters > _CHUNK_CHARACTERS:
            report.stored += len(record(workspace.store, workspace.settings, chunk, source))
            chunk, characters = [], 0
    report.stored += len(record(workspace.store, workspace.settings, chunk, source))
    return report
