"""A group's examples as a reviewer sees them."""

from typing import Any

from insight_core.base.messages.model import Message
from insight_core.db.chats import Chat
from insight_core.db.history import read_by_seq
from insight_core.db.pairs import pairs_with_states
from insight_core.pipeline.record import GroupRecord
from insight_core.style.profile import example_id
from insight_core.workspace import Workspace


def example_rows(workspace: Workspace, chat: Chat) -> list[dict[str, Any]]:
    """Oldest first, the banned ones too, each with the two messages as they were written."""
    with workspace.store.read() as connection:
        group = GroupRecord(workspace, connection, chat)
        examples, review = {row.example_id: row for row in group.accepted}, group.review
        pairs = {
            name: pair
            for pair, _ in pairs_with_states(connection, chat.id)
            if (name := example_id(chat.group_id, pair.reply_seq)) in examples
        }
        seqs = {seq for pair in pairs.values() for seq in (pair.trigger_seq, pair.reply_seq)}
        messages = {each.seq: _source(each) for each in read_by_seq(connection, chat, group.speakers, seqs)}
    strict = group.settings.profile.require_approval
    return [
        {
            "group_id": chat.group_id,
            "example_id": name,
            "review": review.standing(name, (pair.trigger_text, pair.reply_text), require_approval=strict),
            "kind": pair.kind,
            "action": examples[name].label.action,
            "member": pair.reply_user_id,
            "trigger": pair.trigger_text,
            "reply": pair.reply_text,
            "sources": [messages[pair.trigger_seq], messages[pair.reply_seq]],
        }
        for name, pair in pairs.items()
    ]


def _source(message: Message) -> dict[str, object]:
    return {name: getattr(message, name) for name in ("message_id", "time", "user_id", "sender_name", "text")}
