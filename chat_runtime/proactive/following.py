"""Keeping each active group's topics up to date from the store, and bringing them back after a restart."""

import asyncio
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from cachetools import LRUCache
from sqlalchemy import Connection

from chat_runtime.group_files import GroupFileCache
from chat_runtime.ingest.incoming import IncomingMessage
from chat_runtime.turn.journal import FILTERED
from insight_core.attention.interest import affinities, keywords_in
from insight_core.attention.summaries import read_summary
from insight_core.attention.watch import Choice, Silence, Watch
from insight_core.base.clock import DAY
from insight_core.base.materialized import Watched
from insight_core.base.messages.model import Message
from insight_core.base.messages.times import redated
from insight_core.db.chats import Chat
from insight_core.db.decisions import KEPT_DAYS, Kind, latest_decisions, quiet_until, reactions
from insight_core.db.history import read_by_seq
from insight_core.db.scope import Viewer
from insight_core.pipeline.link_model import current_link_model
from insight_core.threads import CONTEXT, LinkModel, LiveLinker
from insight_core.workspace import Workspace

_CATCH_UP_EVERY = 50  # messages, while none has a keyword
_CATCH_UP_AT_MOST = 100
_LINKERS_KEPT = 32
_REACTIONS_SECONDS = 60
_TRENDING_SECONDS = 10
_NO_CALL = {Silence.NO_INTEREST, Silence.QUIETED, Silence.COOLING, Silence.NO_ALLOWANCE}


@dataclass
class _Group:
    watch: Watch = field(default_factory=Watch)
    newest_seq: int = 0
    read_seq: int = 0
    keyword_seq: int | None = None
    reactions_read_at: float = 0
    trending: Collection[str] = ()
    trending_read_at: float = 0


class Follower:
    """With no keyword every interest is zero, so messages are then linked only now and then, in bulk."""

    def __init__(self, workspace: Workspace, file_cache: GroupFileCache) -> None:
        self._workspace = workspace
        self._file_cache = file_cache
        self._groups = defaultdict[int, _Group](_Group)
        self._linkers = LRUCache[int, LiveLinker](_LINKERS_KEPT)
        self._tuned = Watched(workspace.home.tuned_link_model, lambda _: current_link_model(workspace.home))
        self._one_at_a_time = asyncio.Lock()

    def watch(self, chat: Chat) -> Watch:
        return self._groups[chat.id].watch

    def note(self, incoming: IncomingMessage) -> bool:
        """Whether it is time to catch up."""
        chat, seq = incoming.chat, incoming.message.seq
        settings = self._workspace.settings.for_group(chat.group_id)
        group = self._groups[chat.id]
        group.newest_seq = max(group.newest_seq, seq)
        # A look at the lexicon's file for each message would hold up the event loop in a flood.
        if (now := self._workspace.clock()) - group.trending_read_at >= _TRENDING_SECONDS:
            group.trending, group.trending_read_at = self._trending(chat), now
        if keywords_in(incoming.message.text, settings.persona.interests, group.trending):
            group.keyword_seq = seq
        # After a restart, the keywords may lie in what was said before it.
        is_warm = not group.read_seq or (
            group.keyword_seq is not None
            and seq - group.keyword_seq <= 2 * settings.attention.expiry_messages
        )
        return is_warm or seq - group.read_seq >= _CATCH_UP_EVERY

    async def catch_up(self, chat: Chat) -> None:
        async with self._one_at_a_time:
            await asyncio.to_thread(self._read_new, chat, self._groups[chat.id], self._trending(chat))

    def choose(self, chat: Chat) -> Choice | None:
        limits = self._workspace.settings.for_group(chat.group_id).attention
        return self.watch(chat).choose(self._workspace.chat_time(), self._trending(chat), limits)

    def _trending(self, chat: Chat) -> Collection[str]:
        files = self._file_cache.group(chat.group_id)
        return files.lexicon.trending(self._workspace.chat_time()) if files else ()

    def _read_new(self, chat: Chat, group: _Group, trending: Collection[str]) -> None:
        settings = self._workspace.settings.for_group(chat.group_id)
        now, newest = self._workspace.clock(), group.newest_seq
        if newest <= group.read_seq:
            return
        first = max(group.read_seq, newest - _CATCH_UP_AT_MOST) + 1
        linker = self._linkers.pop(chat.id, None)
        with self._workspace.store.read() as connection:
            if linker is None or first > group.read_seq + 1:
                history = self._messages(connection, chat, range(max(1, first - CONTEXT), first))
                linker = LiveLinker(self._tuned.get() or LinkModel.shipped(), history)
            messages = self._messages(connection, chat, range(first, newest + 1))
            for message, link in zip(messages, linker.extend(messages), strict=True):
                group.watch.observe(message, link, trending, settings)
                if keywords_in(message.text, settings.persona.interests, trending):
                    group.keyword_seq = max(group.keyword_seq or 0, message.seq)
            if not group.read_seq:
                self._restore(connection, chat, group.watch, newest)
            if now - group.reactions_read_at >= _REACTIONS_SECONDS:
                settled = reactions(connection, chat.id, now - KEPT_DAYS * DAY)
                group.watch.affinity, group.reactions_read_at = affinities(settled, settings.attention), now
        group.read_seq, self._linkers[chat.id] = newest, linker

    def _messages(self, connection: Connection, chat: Chat, seqs: range) -> list[Message]:
        found = read_by_seq(connection, chat, self._workspace.speakers(connection, chat.group_id), seqs)
        dated = redated(sorted(found, key=lambda message: message.seq), self._workspace.chat_time())
        return sorted(dated, key=lambda message: (message.time, message.seq))

    def _restore(self, connection: Connection, chat: Chat, watch: Watch, newest: int) -> None:
        """The topics follow from the messages. What the bot did about them follows from its decisions."""
        limits = self._workspace.settings.for_group(chat.group_id).attention
        watch.quiet_until = quiet_until(connection, chat.id)
        earlier = latest_decisions(connection, chat.id, kind=Kind.UNASKED)
        for decision in reversed(earlier):
            through, called = decision.message_seqs[-1], decision.turn_id is not None
            topic = watch.board.topic_of(through)
            watch.allowance = decision.scores["allowance"] - called
            if called:
                watch.decided(topic, decision.time, limits, spoke=decision.outcome == "sent")
            if topic and decision.outcome == FILTERED:
                watch.give_up(topic)
            if topic and decision.outcome not in _NO_CALL:
                watch.looked(topic, through, paid=False)
                viewer = Viewer.in_chat(decision.bot_id, chat.group_id)
                if decision.summary_id != topic.summary_id and read_summary(
                    connection, viewer, decision.summary_id
                ):
                    topic.summary_id, topic.summary_through = decision.summary_id, through
        if earlier:
            watch.earn(newest - earlier[0].message_seqs[-1], limits)
