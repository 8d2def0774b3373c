"""Every event is committed here, in batches and in a thread, before anything reacts to it."""

import asyncio
import logging
from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from sqlalchemy import Connection

from chat_runtime.heard import Heard
from chat_runtime.metrics import Metrics
from chat_runtime.turn.waking import is_veto
from insight_core.errors import StoreError
from insight_core.messages.events import MessageEvent, RecallEvent
from insight_core.messages.matching import Source
from insight_core.messages.model import Message, Sighting
from insight_core.messages.speakers import Speakers
from insight_core.settings.bot import Mode
from insight_core.store.chats import local_bots
from insight_core.store.history import find_seq, read_by_seq
from insight_core.store.recording import Recorded, record
from insight_core.workspace import Workspace

log = logging.getLogger(__name__)

ChatEvent = MessageEvent | RecallEvent

_RETRY_SECONDS = 1
_QUOTE_SKEW = 60  # our own messages carry this machine's time, which may be ahead of the platform's
_ECHO_SECONDS = 3600
_OWN_MESSAGES_KEPT = 10_000


@dataclass(slots=True)
class _Parcel:
    events: Sequence[ChatEvent]
    receipt: asyncio.Future[int] | None = None  # for a sender that waits for the commit


@dataclass
class _Written:
    new: set[int] = field(default_factory=set)  # the identities of the sightings that were new messages
    heard: list[Heard] = field(default_factory=list)


class Recorder:
    def __init__(
        self,
        workspace: Workspace,
        metrics: Metrics,
        on_heard: Callable[[Heard], None],
        on_recall: Callable[[RecallEvent], None],
    ) -> None:
        """`on_heard` runs in the event loop. `on_recall` runs in the writing thread, in the events' order."""
        self.problem: str | None = None
        self._workspace = workspace
        self._metrics = metrics
        self._on_heard = on_heard
        self._on_recall = on_recall
        self._queue: asyncio.Queue[_Parcel] = asyncio.Queue(workspace.settings.serve.queue_size)
        self._source = Source()
        self._own_times: OrderedDict[tuple[str, str, str], int] = OrderedDict()
        metrics.queued.set_function(self._queue.qsize)

    async def submit(self, event: ChatEvent) -> None:
        """For a socket. A full queue makes its reader wait; nothing is dropped."""
        await self._queue.put(_Parcel((event,)))

    async def store(self, events: Sequence[ChatEvent]) -> int:
        """Returns after the commit, with the number of new messages. Our bot answers none of them."""
        receipt: asyncio.Future[int] = asyncio.get_running_loop().create_future()
        await self._queue.put(_Parcel(events, receipt))
        return await receipt

    async def drain(self) -> None:
        await self._queue.join()

    async def run(self) -> None:
        while True:
            parcels = [await self._queue.get()]
            parcels += [self._queue.get_nowait() for _ in range(self._queue.qsize())]
            await self._commit(parcels)
            for _ in parcels:
                self._queue.task_done()

    async def _commit(self, parcels: list[_Parcel]) -> None:
        while parcels:
            try:
                written = await asyncio.to_thread(self._write, parcels)
            except (StoreError, OSError) as error:
                parcels = self._postpone(parcels, StoreError(str(error)))
                await asyncio.sleep(_RETRY_SECONDS)
                continue
            self.problem = None
            self._metrics.stored.inc(len(written.new))
            for parcel in parcels:
                if parcel.receipt and not parcel.receipt.done():
                    parcel.receipt.set_result(
                        sum(id(each.sighting) in written.new for each in _messages(parcel))
                    )
            for heard in written.heard:
                self._on_heard(heard)
            return

    def _postpone(self, parcels: list[_Parcel], error: StoreError) -> list[_Parcel]:
        """Whoever waits is told, and can send again. A socket cannot, so its events are kept."""
        if self.problem != str(error):
            self.problem = str(error)
            log.error("Cannot store messages, and will keep trying: %s", error)
        for parcel in parcels:
            if parcel.receipt and not parcel.receipt.done():
                parcel.receipt.set_exception(error)
        return [parcel for parcel in parcels if parcel.receipt is None]

    def _write(self, parcels: list[_Parcel]) -> _Written:
        settings = self._workspace.settings
        events = {
            id(event.sighting): (event, parcel.receipt is None)
            for parcel in parcels
            for event in _messages(parcel)
            if settings.mode_of(event.sighting.group_id) is not Mode.OFF
        }
        sightings = [event.sighting for event, _ in events.values()]
        for sighting in sightings:
            self._match_echo(sighting)
        recorded = record(self._workspace.store, settings, sightings, self._source)
        for event in (
            event for parcel in parcels for event in parcel.events if isinstance(event, RecallEvent)
        ):
            self._on_recall(event)
        written = _Written({id(each.sighting) for each in recorded})
        with self._workspace.store.read() as connection:
            own_bots = local_bots(connection)
            for each in recorded:
                if settings.mode_of(each.chat.group_id).speaks or is_veto(each.sighting.text):
                    speakers = Speakers(
                        own_bots, frozenset(settings.for_group(each.chat.group_id).other_bots)
                    )
                    written.heard.append(_heard(connection, speakers, each, *events[id(each.sighting)]))
        return written

    def _match_echo(self, sighting: Sighting) -> None:
        """Our own message comes twice, from the send's response and as the account's echo, by two clocks.
        Given the time of the first, the second is a plain redelivery."""
        if sighting.user_id != sighting.bot_id:
            return
        key = sighting.bot_id, sighting.group_id, sighting.message_id
        first = self._own_times.get(key)
        # Lagrange has given the id 0 to every message.
        if first is not None and abs(first - sighting.time) <= _ECHO_SECONDS and sighting.message_id != "0":
            sighting.time = first
        self._own_times[key] = sighting.time
        if len(self._own_times) > _OWN_MESSAGES_KEPT:
            self._own_times.popitem(last=False)


def _messages(parcel: _Parcel) -> list[MessageEvent]:
    return [event for event in parcel.events if isinstance(event, MessageEvent)]


def _heard(
    connection: Connection, speakers: Speakers, recorded: Recorded, event: MessageEvent, answerable: bool
) -> Heard:
    chat, seq, seen = recorded
    quoted_seq = (
        find_seq(connection, chat, seen.bot_id, seen.quote_id, seen.time + _QUOTE_SKEW)
        if seen.quote_id
        else None
    )
    quoted = (
        read_by_seq(connection, chat, speakers, [quoted_seq])[0] if quoted_seq and quoted_seq != seq else None
    )
    message = Message(
        seq,
        seen.message_id,
        seen.time,
        seen.user_id,
        seen.sender_name,
        seen.text,
        seen.mentions,
        quoted.seq if quoted else None,
        speakers.of(seen.user_id, seen.is_speech),
    )
    return Heard(chat, seen.bot_id, message, quoted, seen.quote_id, event.is_admin, answerable)
