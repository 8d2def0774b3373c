"""Stage one: a group's messages become pairs, newest first and as far back as its profile has room."""

from collections import Counter
from functools import cached_property
from typing import NamedTuple

from sqlalchemy import Connection

from insight_core.base.clock import DAY
from insight_core.db import pairs as pair_store
from insight_core.db.ageing import present_of
from insight_core.db.chats import Chat
from insight_core.db.erased_names import read_erased_names
from insight_core.db.history import Window, oldest_new_time, read_by_seq
from insight_core.db.pages import END, Place, newest_before, nth_newest, read_page, sender_names
from insight_core.db.progress import get_progress, revise, update_progress
from insight_core.models.labels import Label
from insight_core.models.pairs import Candidate
from insight_core.pipeline.local_labelling import label_provisionally, local_labeller
from insight_core.style.candidates import Novelty, PairFinder
from insight_core.style.filling import Filling
from insight_core.style.local import LocalLabeller
from insight_core.style.pairs import Pair
from insight_core.threads import CONTEXT, LinkModel, iter_links
from insight_core.workspace import Workspace

# Steps of the funnel that are not reasons for a drop.
CONSIDERED, PAIRED, POOL_FULL = "considered", "paired", "pool_full"
PAGE = 2000  # messages held in memory, and paired in one transaction


def collect_pairs(
    workspace: Workspace, chat: Chat, model: LinkModel, *, afresh: bool = False, provisional: bool = True
) -> None:
    """Pair the messages that were not read before or, `afresh`, all that are wanted. Labelled pairs stay.

    Each new pair gets the local labeller's label at once. If that is `provisional`, the pair stays pending.
    """
    with workspace.lock(chat):
        _Reading(workspace, chat, model, afresh=afresh, provisional=provisional).run()


class _Stop(NamedTuple):
    place: Place
    is_early: bool  # the profile was full before the messages ran out


class _Reading:
    """A message has been read if it is within `paired_seq` and not older than the place read back to."""

    def __init__(
        self, workspace: Workspace, chat: Chat, model: LinkModel, *, afresh: bool, provisional: bool
    ) -> None:
        self._workspace = workspace
        self._chat = chat
        self._model = model
        self._provisional = provisional
        self._settings = workspace.settings.for_group(chat.group_id)
        with workspace.store.read() as connection:
            self._before = before = get_progress(connection, chat.id)
            self._speakers = workspace.speakers(connection, chat.group_id)
            self._erased_names = read_erased_names(connection, chat.group_id)
            self._limit = nth_newest(connection, chat, self._settings.pairs.window_max_messages)
            self._present = present_of(connection, chat, workspace.clock())
        self._read_back = END
        if not afresh and before.read_back_time is not None and before.read_back_seq is not None:
            self._read_back = Place(before.read_back_time, before.read_back_seq)
        self._funnel = Counter({} if self._read_back == END else before.funnel)
        self._names: set[str] = set()
        self._filling = Filling(self._settings.profile, self._present)
        self._counted_back_to = END.time  # the examples since then are in `_filling`

    def run(self) -> None:
        chat, before = self._chat, self._before
        if before.paired_seq and before.read_back_time is None:
            label_provisionally(self._workspace, chat)  # an earlier release pooled pairs with no label
        reached = self._read_new() or self._read(self._read_back, self._limit).place
        paired_seq = max(chat.last_seq, before.paired_seq)
        if (reached, paired_seq, +self._funnel) != (self._read_back, before.paired_seq, before.funnel):
            with self._workspace.store.write() as connection:
                update_progress(
                    connection,
                    chat.id,
                    paired_seq=paired_seq,
                    read_back_time=reached.time,
                    read_back_seq=reached.seq,
                    funnel=+self._funnel,
                )
                revise(connection, chat.id)

    def _read_new(self) -> Place | None:
        """Read what was stored since the last time. Returns where it stopped, if some of that is left."""
        cursor = self._before.paired_seq
        if self._read_back == END or cursor >= self._chat.last_seq:
            return None
        with self._workspace.store.read() as connection:
            oldest = oldest_new_time(connection, self._chat, cursor)
        if oldest is None:
            return None
        stop = self._read(END, max(Place(oldest, 0), self._read_back, self._limit), cursor)
        return stop.place if stop.is_early else None

    def _read(self, place: Place, since: Place, after_seq: int = 0) -> _Stop:
        """Go back from `place` to `since`, over the messages that were stored after `after_seq`."""
        while True:
            with self._workspace.store.read() as connection:
                if not (newest := newest_before(connection, self._chat, place, since, after_seq)):
                    return _Stop(place, is_early=False)
                if place != END and not self._wants_older_than(connection, place):
                    return _Stop(place, is_early=True)
                page = read_page(connection, self._chat, self._speakers, newest, since, PAGE, CONTEXT)
                if (
                    not self._names and len(page.messages) >= PAGE
                ):  # it may name those who speak on other pages
                    self._names.update(map(str.casefold, sender_names(connection, self._chat, self._limit)))
            place = self._pair(page, after_seq)

    def _wants_older_than(self, connection: Connection, place: Place) -> bool:
        """The window is always read, and what lies before it only while the profile has room."""
        chat, window = self._chat, self._settings.pairs
        for example in pair_store.read_examples(connection, chat.id, place.time, self._counted_back_to):
            self._filling.add(example)
        self._counted_back_to = place.time
        return (
            self._filling.has_room_at(place.time)
            or place.time >= self._present - window.window_days * DAY
            or place > nth_newest(connection, chat, window.window_min_messages)
        )

    def _pair(self, page: Window, after_seq: int) -> Place:
        """Returns the place of the page's oldest message."""
        chat, inside = self._chat, page.messages[page.start :]
        by_seq = {message.seq: message for message in page.messages}
        with self._workspace.store.read() as connection:
            far_quotes = {each.quoted_seq for each in inside if each.quoted_seq} - by_seq.keys()
            by_seq |= {each.seq: each for each in read_by_seq(connection, chat, self._speakers, far_quotes)}
            paired = pair_store.paired_replies(connection, chat.id, inside[0].time, inside[-1].time)
            pool = pair_store.pending_between(connection, chat.id, inside[0].time, inside[-1].time)
        self._names.update(message.sender_name.casefold() for message in by_seq.values())
        labeller = LocalLabeller.shipped()
        finder = PairFinder(
            self._settings.pairs,
            self._workspace.safety(chat.group_id),
            labeller.reusability,
            by_seq,
            self._names,
            self._erased_names,
        )
        found: dict[int, Candidate] = {}
        labels: dict[int, Label | None] = {}
        for message, link in zip(inside, iter_links(self._model, page.messages, page.start), strict=True):
            if message.seq > after_seq:
                outcome = finder.pair_for(message, link)
                self._funnel[CONSIDERED] += 1
                self._funnel[PAIRED if isinstance(outcome, Candidate) else outcome.value] += 1
                if isinstance(outcome, Candidate):
                    found[message.seq], labels[message.seq] = outcome, labeller.label(Pair.of(outcome))
        considered = {message.seq for message in inside if message.seq > after_seq}
        outdated = {
            each.reply_seq for each in pool if each.reply_seq in considered and not _holds(each, found)
        }
        kept = paired - outdated
        new = self._novelty.rank([pair for seq, pair in found.items() if seq not in kept])
        if new or outdated:
            self._store(new, labels, outdated)
        return Place(inside[0].time, inside[0].seq)

    def _store(self, new: list[Candidate], labels: dict[int, Label | None], outdated: set[int]) -> None:
        chat_id, now = self._chat.id, self._workspace.clock()
        with self._workspace.store.write() as connection:
            pair_store.remove_pending(connection, chat_id, outdated)
            pair_store.add_labelled(
                connection, chat_id, new, labels, local_labeller(), now, provisional=self._provisional
            )
            if self._provisional:
                self._funnel[POOL_FULL] += pair_store.trim_pool(
                    connection, chat_id, self._settings.pairs.pool_size
                )
            revise(connection, chat_id)

    @cached_property
    def _novelty(self) -> Novelty:
        with self._workspace.store.read() as connection:
            return Novelty(pair_store.newest_pairs(connection, self._chat.id, self._settings.pairs.pool_size))


def _holds(pair: Candidate, found: dict[int, Candidate]) -> bool:
    return pair.reply_seq in found and found[pair.reply_seq].trigger_seq == pair.trigger_seq
