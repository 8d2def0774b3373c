"""Stage two with no LLM, or with one that is set aside: the local labeller takes the whole pool."""

from itertools import batched

from insight_core.base.settings import Settings
from insight_core.db import pairs as pair_store
from insight_core.db.chats import Chat
from insight_core.models.labels import Labeller
from insight_core.style.label_request import llm_labeller
from insight_core.style.local import LocalLabeller
from insight_core.style.pairs import Pair
from insight_core.workspace import Workspace

_LABELS_PER_TRANSACTION = 1000


def current_labeller(settings: Settings) -> Labeller:
    return llm_labeller(settings.llm) if settings.llm.configured else _local_labeller()


def _local_labeller() -> Labeller:
    return Labeller(Labeller.LOCAL, "shipped", LocalLabeller.shipped().version)


def label_locally(
    workspace: Workspace, chat: Chat, *, redo_stale: bool = False, overrule: bool = False
) -> None:
    """With `overrule` it also takes the pairs that the LLM rejected."""
    classifier, labeller = LocalLabeller.shipped(), _local_labeller()
    with workspace.store.read() as connection:
        queue = pair_store.pending_pairs(connection, chat.id)
        if redo_stale:
            queue += pair_store.stale_local_pairs(connection, chat.id, labeller)
        if overrule:
            queue += pair_store.pairs_lost_to(connection, chat.id, current_labeller(workspace.settings).model)
    for part in batched(queue, _LABELS_PER_TRANSACTION):
        labels = {each.reply_seq: classifier.label(Pair.of(each)) for each in part}
        with workspace.store.write() as connection:
            pair_store.save_labels(connection, chat.id, labels, labeller)
