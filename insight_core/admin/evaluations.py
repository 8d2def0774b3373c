"""A group's evaluation, and the paid comparison that may be added to it."""

from insight_core.base.files import write_if_changed
from insight_core.base.materialized import read_document
from insight_core.db.chats import Chat, get_group
from insight_core.pipeline.record import GroupRecord
from insight_core.pipeline.stages.style_evaluations import hold_out
from insight_core.style.evaluation.documents import EVALUATION_FILE, Comparison, Evaluation
from insight_core.style.evaluation.holdout import Holdout
from insight_core.workspace import Workspace


def read_evaluation(workspace: Workspace, chat: Chat) -> Evaluation:
    return read_document(workspace.folder(chat) / EVALUATION_FILE, Evaluation)


def read_holdout(workspace: Workspace, chat: Chat, turns: int) -> Holdout:
    with workspace.store.read() as connection:
        current = get_group(connection, chat.group_id)
        return hold_out(GroupRecord(workspace, connection, current, held_out_turns=turns))


def keep_comparison(
    workspace: Workspace, chat: Chat, holdout: Holdout, turns: int, found: Comparison
) -> bool:
    """Not if what it was made from has changed: it took minutes, and may quote what was since recalled."""
    with workspace.lock(chat):
        if is_current := read_holdout(workspace, chat, turns) == holdout:
            evaluation = read_evaluation(workspace, chat).model_copy(update={"comparison": found})
            write_if_changed(workspace.folder(chat) / EVALUATION_FILE, evaluation.model_dump_json().encode())
    return is_current
