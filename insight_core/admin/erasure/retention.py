"""Deleting messages older than `retention_days`, with the style learned from them. Memories stay."""

from collections.abc import Iterator

from insight_core.admin.review import withdraw_messages
from insight_core.base.clock import DAY
from insight_core.base.messages.times import latest_believable
from insight_core.db import traces
from insight_core.db.chats import Chat, all_chats
from insight_core.db.progress import revise
from insight_core.workspace import Workspace

_AT_ONCE = 100_000


def expire_messages(workspace: Workspace) -> None:
    for chat, cutoff in _cutoffs(workspace):
        while seqs := _older(workspace, chat, cutoff, _AT_ONCE):
            seqs += _misdated_among(workspace, chat, seqs)
            withdraw_messages(workspace, chat, seqs, keep_memories=True)
            with workspace.store.write() as connection:
                revise(connection, chat.id)
            traces.delete_messages(workspace.store, chat, seqs)


def expiry_due(workspace: Workspace) -> bool:
    return any(_older(workspace, chat, cutoff, 1) for chat, cutoff in _cutoffs(workspace))


def _cutoffs(workspace: Workspace) -> Iterator[tuple[Chat, float]]:
    """They move once a day, so that a group's files are not rebuilt for this in every sweep."""
    with workspace.store.read() as connection:
        chats = all_chats(connection)
    for chat in chats:
        if days := workspace.settings.for_group(chat.group_id).retention_days:
            yield chat, (workspace.clock() // DAY - days) * DAY


def _older(workspace: Workspace, chat: Chat, cutoff: float, limit: int) -> list[int]:
    with workspace.store.read() as connection:
        return traces.messages_before(connection, chat, cutoff, limit)


def _misdated_among(workspace: Workspace, chat: Chat, expired: list[int]) -> list[int]:
    """One dated ahead goes with those stored after it. The clock alone must not decide: it may be behind."""
    with workspace.store.read() as connection:
        return traces.messages_dated_after(
            connection, chat, latest_believable(workspace.clock()), stored_before=max(expired)
        )
