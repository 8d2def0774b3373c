"""Stage two, for free. The local labeller's word is provisional while an LLM may yet see the pair."""

from collections.abc import Iterable
from itertools import batched

from insight_core.base.settings import Settings
from insight_core.db import pairs as pair_store
from insight_core.db.chats import Chat
from insight_core.models.labels import Label, Labeller
from insight_core.models.pairs import Candidate
from insight_core.style.label_request import llm_labeller
from insight_core.style.local import LocalLabeller
from insight_core.style.pairs import Pair
from insight_core.workspace import Workspace

_LABELS_PER_TRANSACTION = 1000


def current_labeller(settings: Settings) -> Labeller:
    return llm_labeller(settings.llm) if settings.llm.configured else local_labeller()


def local_labeller() -> Labeller:
    return Labeller(Labeller.LOCAL, "shipped", LocalLabeller.shipped().version)


def _local_labels(pairs: Iterable[Candidate]) -> dict[int, Label | None]:
    """By reply. None is an abstention."""
    classifier = LocalLabeller.shipped()
    return {each.reply_seq: classifier.label(Pair.of(each)) for each in pairs}


def label_locally(
    workspace: Workspace, chat: Chat, *, redo_stale: bool = False, overrule: bool = False
) -> None:
    """Settle the whole pool. With `overrule` it also takes the pairs that the LLM rejected."""
    with workspace.store.read() as connection:
        queue = pair_store.pending_pairs(connection, chat.id)
        if redo_stale:
            queue += pair_store.stale_local_pairs(connection, chat.id, local_labeller())
        if overrule:
            queue += pair_store.pairs_lost_to(connection, chat.id, current_labeller(workspace.settings).model)
    for part in batched(queue, _LABELS_PER_TRANSACTION):
        labels = _local_labels(part)
        with workspace.store.write() as connection:
            pair_store.save_labels(connection, chat.id, labels, local_labeller())


def label_provisionally(workspace: Workspace, chat: Chat) -> None:
    """Let the pending pairs that this labeller accepts serve as examples, until an LLM sees them."""
    with workspace.store.read() as connection:
        queue = pair_store.pending_pairs(connection, chat.id)
    for part in batched(queue, _LABELS_PER_TRANSACTION):
        accepted = {seq: label for seq, label in _local_labels(part).items() if label and label.accepted}
        with workspace.store.write() as connection:
            pair_store.save_provisional(connection, chat.id, accepted, local_labeller())
