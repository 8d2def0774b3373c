"""What a sweep deletes before it learns."""

from insight_core.erasure.members import erasures_due, finish_erasures
from insight_core.erasure.retention import expire_messages, expiry_due
from insight_core.workspace import Workspace


def deletions_due(workspace: Workspace) -> bool:
    return erasures_due(workspace) or expiry_due(workspace)


def make_deletions(workspace: Workspace) -> None:
    finish_erasures(workspace)
    expire_messages(workspace)
