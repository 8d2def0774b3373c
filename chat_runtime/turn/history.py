"""The messages that a woken turn is shown."""

from collections.abc import Container, Sequence
from itertools import accumulate

from chat_runtime.ingest.incoming import IncomingMessage
from insight_core.base.clock import HOUR
from insight_core.base.messages.model import Message, Speaker
from insight_core.base.messages.private import private_peer
from insight_core.db.chats import Chat
from insight_core.db.history import read_by_seq, read_latest
from insight_core.workspace import Workspace

_LATEST_BESIDE_A_TOPIC = 4
_ALWAYS_SHOWN = 4
_LEEWAY_SECONDS = 120


def read_history(
    workspace: Workspace, chat: Chat, calls: Sequence[IncomingMessage], topic_seqs: Sequence[int] = ()
) -> tuple[list[Message], list[Message]]:
    """The calls, and the chat around them, less whatever has been recalled since.

    A call that belongs to a topic gets that topic in place of most of the latest lines.
    """
    limits = workspace.settings.for_group(chat.group_id).turn
    now = max([workspace.chat_time(), *(call.message.time for call in calls)])
    since = now - limits.context_hours * HOUR
    called = {call.message.seq for call in calls}
    in_topic = set(topic_seqs[-limits.context_messages :]) - called
    count = limits.context_messages if len(in_topic) < _LATEST_BESIDE_A_TOPIC else _LATEST_BESIDE_A_TOPIC
    with workspace.store.read() as connection:
        speakers = workspace.speakers(connection, chat.group_id)
        # A row that is dated ahead would be the latest line of every prompt until its day came.
        latest = read_latest(connection, chat, speakers, count, now + _LEEWAY_SECONDS)
        recent = [each for each in latest if each.time >= since]
        wanted = called | in_topic | {call.quoted.seq for call in calls if call.quoted}
        older = read_by_seq(connection, chat, speakers, wanted - {each.seq for each in recent})
    spoken = (each for each in older if each.speaker is not Speaker.NOBODY)
    history = sorted(spoken, key=lambda each: each.seq) + recent
    if not private_peer(chat.group_id):  # a private chat has no style to make room for
        needed = called | {call.quoted.seq for call in calls if call.quoted}
        history = _within(history, limits.context_characters, needed)
    return [message for message in history if message.seq in called], history


def _within(history: Sequence[Message], characters: int, needed: Container[int]) -> list[Message]:
    """What is `needed`, and the newest others that fit. Long posts would otherwise treble a prompt."""
    others = [each for each in reversed(history) if each.seq not in needed]
    fitting = sum(total <= characters for total in accumulate(len(each.text) for each in others))
    dropped = {each.seq for each in others[max(fitting, _ALWAYS_SHOWN) :]}
    return [each for each in history if each.seq not in dropped]
