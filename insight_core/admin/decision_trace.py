"""A decision with all that it names looked up. Whatever was recalled or erased since is simply absent."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import Connection

from insight_core.base.messages.model import Message
from insight_core.base.settings import Settings
from insight_core.db.chats import Chat, chat_by_id
from insight_core.db.decisions import Decision
from insight_core.db.history import find_seq, read_by_seq, speakers_of
from insight_core.db.memories import read_memories, sources_of
from insight_core.db.pairs import pairs_naming
from insight_core.db.scope import Operator
from insight_core.models.memories import Memory
from insight_core.style.profile import example_id, reply_seq_of

_SENT_WITHIN = 3600
_SOURCES_SHOWN = 5


@dataclass(frozen=True)
class Outline:
    decision: Decision
    chat: Chat
    messages: list[Message]
    replies: list[Message]


@dataclass(frozen=True)
class Trace:
    outline: Outline
    examples: dict[str, list[Message]]  # by id, in the order of the prompt: the trigger and its reply
    memories: list[tuple[Memory, list[Message]]]


def outline(connection: Connection, settings: Settings, decision: Decision) -> Outline:
    chat, until = chat_by_id(connection, decision.chat_id), decision.time + _SENT_WITHIN
    sent = [
        seq
        for each in decision.reply_ids
        if (seq := find_seq(connection, chat, decision.bot_id, each, until))
    ]
    return Outline(
        decision,
        chat,
        *(_messages(connection, settings, chat, seqs) for seqs in (decision.message_seqs, sent)),
    )


def trace(connection: Connection, settings: Settings, decision: Decision) -> Trace:
    found = outline(connection, settings, decision)
    chat = found.chat
    seqs = {seq for each in decision.source_ids if (seq := reply_seq_of(chat.group_id, each)) is not None}
    found_examples = {
        example_id(chat.group_id, pair.reply_seq): _messages(
            connection, settings, chat, [pair.trigger_seq, pair.reply_seq]
        )
        for pair in pairs_naming(connection, chat.id, seqs)
        if pair.reply_seq in seqs
    }
    examples = {each: found_examples[each] for each in decision.source_ids if each in found_examples}
    ids = [*decision.memory_ids, *filter(None, [decision.summary_id])]
    memories = read_memories(connection, Operator(), among=ids) if ids else []
    return Trace(found, examples, [(each, _sources(connection, settings, each)) for each in memories])


def _sources(connection: Connection, settings: Settings, memory: Memory) -> list[Message]:
    named = sorted(source for source in sources_of(connection, [memory.id]) if source.chat_id)[
        -_SOURCES_SHOWN:
    ]
    return [
        message
        for each in named
        for message in _messages(connection, settings, chat_by_id(connection, each.chat_id), [each.seq])
    ]


def _messages(connection: Connection, settings: Settings, chat: Chat, seqs: Collection[int]) -> list[Message]:
    other_bots = settings.for_group(chat.group_id).other_bots
    found = read_by_seq(connection, chat, speakers_of(connection, other_bots), seqs) if seqs else []
    return sorted(
        (each for each in found if each.text or each.mentions), key=lambda each: (each.time, each.seq)
    )
