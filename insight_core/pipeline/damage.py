"""Noticing that a group's files are not as its last sweep left them."""

from pathlib import Path

from insight_core.base.files import digest
from insight_core.db.progress import Progress
from insight_core.pipeline.rebuild import FILE_NAMES
from insight_core.pipeline.stage import Cadence
from insight_core.pipeline.stages import STAGES, with_cadence

FILES = "files"  # their digest's key in `Progress.reports`
_ON_REQUEST = {STAGES[name].file for name in with_cadence(Cadence.REQUEST)}
_SWEPT = [name for name in FILE_NAMES if name not in _ON_REQUEST]


def files_digest(folder: Path) -> str:
    """By content, since damage can leave a file valid, and its size and time unchanged."""
    return digest(" ".join(_state_of(folder / name) for name in _SWEPT).encode())


def files_differ(folder: Path, progress: Progress) -> bool:
    return progress.reports.get(FILES) != files_digest(folder)


def _state_of(path: Path) -> str:
    try:
        return digest(path.read_bytes())
    except OSError as error:  # the sweep that this makes due writes the file, or reports why it cannot
        return type(error).__name__
