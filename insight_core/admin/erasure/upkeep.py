"""What a sweep deletes before it learns."""

import logging

from insight_core.admin.erasure.members import erasures_due, finish_erasures
from insight_core.admin.erasure.retention import expire_messages, expiry_due
from insight_core.admin.retractions import finish_retractions, retractions_due
from insight_core.base.errors import InsightError
from insight_core.workspace import Workspace

log = logging.getLogger(__name__)


def deletions_due(workspace: Workspace) -> bool:
    return erasures_due(workspace) or retractions_due(workspace) or expiry_due(workspace)


def make_deletions(workspace: Workspace) -> None:
    finish_erasures(workspace)
    finish_retractions(workspace)
    expire_messages(workspace)


def try_deletions(workspace: Workspace) -> None:
    try:
        make_deletions(workspace)
    except (InsightError, OSError) as error:  # it stays due, and must not stop every group's learning
        log.error("An erasure, a recall or the retention period is still to be applied: %s", error)
