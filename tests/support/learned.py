"""What sweeps have left behind."""

from insight_core.pipeline.overview import status_rows
from tests.support.chat import group


def status(workspace, group_id="1"):
    (row,) = status_rows(workspace, [group(workspace, group_id)])
    return row


def counts(workspace, group_id="1"):
    """Settled examples, pending pairs and pairs set aside."""
    row = status(workspace, group_id)
    return row["examples"] - row["provisional"], row["pairs_pending"], row["set_aside"]


def group_files(home):
    """A file that was written again differs, even with the same content."""
    paths = (path for path in (home.data / "groups").glob("*/*/*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in paths}
