"""The rows of a rebind. tests/db/test_rebinding.py fails for a column that is not dealt with here."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from sqlalchemy import Connection, select

from insight_core.admin.rebinding.memories import move_bot_memories, move_group_memories
from insight_core.admin.rebinding.merge import merge_chat
from insight_core.base.messages.private import private_chat_id, private_peer
from insight_core.db.chats import Chat, add_local_bots, all_chats, chat_by_id, find_chat
from insight_core.db.database import insert_missing
from insight_core.db.erased_names import move_erased_names
from insight_core.db.opt_outs import move_opt_outs
from insight_core.db.progress import revise, update_progress
from insight_core.db.retractions import copy_retractions, copy_retractions_of_bot, enforce, retractions_of
from insight_core.db.rulings import Ruling, add_rulings, read_rulings
from insight_core.db.schema.chat import aliases, bots, chats, messages
from insight_core.db.schema.decisions import decisions
from insight_core.db.schema.experiment import exposures
from insight_core.db.schema.extraction import bookmarks
from insight_core.db.schema.rebinding import former_bots
from insight_core.db.schema.review import rulings
from insight_core.db.usage import move_usage
from insight_core.style.profile import example_id, reply_seq_of

_NAME_EXAMPLES = (Ruling.BANNED_EXAMPLE, Ruling.APPROVED_EXAMPLE)


@dataclass(frozen=True)
class Move:
    before: Chat
    after: Chat
    replies: Mapping[int, int] = field(default_factory=dict)  # new numbers, if it was merged

    def example(self, source_id: str) -> str:
        """Any id that is not of one of the group's examples stays as it is."""
        seq = reply_seq_of(self.before.group_id, source_id)
        if seq is None:
            return source_id
        # In a merge, the number of a message that is gone must not come to name another. None has 0.
        is_merge = self.before.id != self.after.id
        return example_id(self.after.group_id, self.replies.get(seq, 0) if is_merge else seq)


def move_group(connection: Connection, chat: Chat, group_id: str) -> Move:
    move_group_memories(connection, chat.group_id, group_id)
    return _move_chat(connection, chat, chat.bot_id, group_id)


def move_bot(connection: Connection, old: str, new: str) -> list[Move]:
    """Returns the moves of the groups that it collects."""
    add_local_bots(connection, {new})
    connection.execute(bots.delete().filter_by(bot_id=old))
    insert_missing(connection, former_bots, [{"bot_id": old}])
    copy_retractions_of_bot(connection, old, new)
    _drop_shared_aliases(connection, old, new)
    _join_bookmarks(connection, old, new)
    for table in (messages, aliases, bookmarks, exposures, decisions):
        connection.execute(table.update().filter_by(bot_id=old).values(bot_id=new))
    move_bot_memories(connection, old, new)
    moves = []
    for chat in all_chats(connection):
        if chat.bot_id == old and (peer := private_peer(chat.group_id)):
            _move_chat(connection, chat, new, private_chat_id(new, peer))
        elif chat.bot_id == old:
            moves.append(_move_chat(connection, chat, new, chat.group_id))
    return moves


def _move_chat(connection: Connection, chat: Chat, bot_id: str, group_id: str) -> Move:
    target = find_chat(connection, group_id)
    if target is None or target.id == chat.id:
        connection.execute(chats.update().filter_by(id=chat.id).values(bot_id=bot_id, group_id=group_id))
        move = Move(chat, chat_by_id(connection, chat.id))
    else:
        move = Move(chat, target, merge_chat(connection, chat, target))
    if group_id != chat.group_id:
        move_usage(connection, chat.group_id, group_id)
        copy_retractions(connection, chat.group_id, group_id)
        move_erased_names(connection, chat.group_id, group_id)
        move_opt_outs(connection, chat.group_id, group_id)
        _rename_examples(connection, move)
    if move.after.id != chat.id:
        connection.execute(chats.delete().filter_by(id=chat.id))
    enforce(connection, move.after, retractions_of(connection, group_id))
    # With its reports forgotten, the next sweep reports every asset to the new partition.
    update_progress(connection, move.after.id, reports={})
    revise(connection, move.after.id)
    return move


def _rename_examples(connection: Connection, move: Move) -> None:
    ruled = read_rulings(connection, move.before.id)
    renamed = {kind: {move.example(each) for each in ruled[kind]} for kind in _NAME_EXAMPLES}
    connection.execute(rulings.delete().filter_by(chat_id=move.before.id))
    add_rulings(connection, move.after.id, ruled | renamed)
    for table in (exposures, decisions):
        (key,) = table.primary_key
        of_chat = select(key, table.c.source_ids).filter_by(chat_id=move.before.id)
        for row_key, source_ids in connection.execute(of_chat).all():
            values = {"chat_id": move.after.id, "source_ids": [*map(move.example, source_ids)]}
            connection.execute(table.update().where(key == row_key).values(values))


def _drop_shared_aliases(connection: Connection, old: str, new: str) -> None:
    twin = aliases.alias()
    same = (twin.c[column.name] == column for column in aliases.c if column.name != "bot_id")
    has_twin = select(twin.c.seq).where(twin.c.bot_id == new, *same).exists()
    connection.execute(aliases.delete().where(aliases.c.bot_id == old, has_twin))


def _join_bookmarks(connection: Connection, old: str, new: str) -> None:
    """Where both have read a chat, the further place holds, so that no message is paid for twice."""
    for theirs in connection.execute(select(bookmarks).filter_by(bot_id=old)).mappings().all():
        place = {"chat_id": theirs["chat_id"], "bot_id": new}
        if ours := connection.execute(select(bookmarks).filter_by(**place)).mappings().first():
            further = {name: max(ours[name], theirs[name]) for name in ours if name not in place}
            connection.execute(bookmarks.update().filter_by(**place).values(further))
            connection.execute(bookmarks.delete().filter_by(**place | {"bot_id": old}))
