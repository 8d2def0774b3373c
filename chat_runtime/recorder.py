"""Every event is committed here, in batches and in a thread, before anything reacts to it."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import batched

from chat_runtime.echoes import Echoes
from chat_runtime.heard import Heard
from chat_runtime.hearing import Arrival, hear
from chat_runtime.metrics import Metrics
from chat_runtime.recalls import Recalls
from chat_runtime.turn.waking import is_veto
from insight_core.erasure import opt_in
from insight_core.errors import InputError, InsightError, RefusedRowError, StoreError, describe
from insight_core.memory.requests import OPT_IN_PHRASE, opts_back_in
from insight_core.messages.addressing import addressed_text
from insight_core.messages.events import MessageEvent, RecallEvent
from insight_core.messages.matching import Source
from insight_core.messages.model import Sighting
from insight_core.settings.bot import Mode
from insight_core.store.recording import Recorded, record_gradually
from insight_core.workspace import Workspace

log = logging.getLogger(__name__)

ChatEvent = MessageEvent | RecallEvent

_BATCH_SIZE = 10_000  # it is held in memory beside a queue that fills again; a smaller one is slower
_REACTIONS_AT_ONCE = 50
_RETRY_SECONDS = 1
_RECALL_PATIENCE = 0.25


@dataclass(slots=True)
class _Parcel:
    events: Sequence[ChatEvent]
    receipt: asyncio.Future[int] | None = None  # for a sender that waits for the commit


@dataclass
class _Batch:
    """It outlives a failed attempt, so that what was committed before the failure is still reacted to."""

    parcels: list[_Parcel]
    recorded: list[Recorded] = field(default_factory=list)
    refused: set[int] = field(default_factory=set)  # the identities of the sightings


class Recorder:
    def __init__(
        self,
        workspace: Workspace,
        metrics: Metrics,
        on_heard: Callable[[Heard], None],
        on_recall: Callable[[RecallEvent], None],
    ) -> None:
        """`on_heard` runs in the event loop. `on_recall` runs in a thread, once earlier events are stored."""
        self._workspace = workspace
        self._metrics = metrics
        self._on_heard = on_heard
        self._queue: asyncio.Queue[_Parcel] = asyncio.Queue(workspace.settings.serve.queue_size)
        self._recalls = Recalls(on_recall, workspace.settings.serve.queue_size)
        self._outage: str | None = None
        self._source = Source(is_live=True)
        self._echoes = Echoes()
        metrics.queued.set_function(self._queue.qsize)

    @property
    def problem(self) -> str | None:
        return self._outage or self._recalls.problem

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
            parcels += [self._queue.get_nowait() for _ in range(min(self._queue.qsize(), _BATCH_SIZE - 1))]
            batch = _Batch(parcels)
            heard = await self._commit(batch)
            self._metrics.stored.inc(len(batch.recorded))
            await self._finish(batch)
            for part in batched(heard, _REACTIONS_AT_ONCE):
                for each in part:
                    self._react(each)
                await asyncio.sleep(0)  # a whole batch would hold up every request for half a second

    async def _commit(self, batch: _Batch) -> list[Heard]:
        offered = batch.parcels
        while batch.parcels or batch.recorded:
            try:
                await asyncio.to_thread(self._write, batch)
                heard = await asyncio.to_thread(self._hear, offered, batch.recorded)
            except (StoreError, OSError) as error:
                self._postpone(batch, StoreError(str(error)))
                await asyncio.sleep(_RETRY_SECONDS)
            else:
                self._outage = None
                return heard
        return []

    def _postpone(self, batch: _Batch, error: StoreError) -> None:
        """Whoever waits is told, and can send again. A socket cannot, so its events are kept."""
        if self._outage != str(error):
            self._outage = str(error)
            log.error("Cannot store messages, and will keep trying: %s", error)
        for parcel in batch.parcels:
            if parcel.receipt:
                self._close(parcel, error)
        batch.parcels = [parcel for parcel in batch.parcels if parcel.receipt is None]

    async def _finish(self, batch: _Batch) -> None:
        """A parcel is done once its recalls are. A slow one holds up the rest only for a moment."""
        new = {id(each.sighting) for each in batch.recorded}
        waiting = []
        for parcel in batch.parcels:
            sightings = [id(event.sighting) for event in _messages(parcel)]
            outcome: int | InsightError = sum(each in new for each in sightings)
            if refused := len(batch.refused.intersection(sightings)):
                outcome = InputError(f"the database refused {refused} of the events; the rest are stored")
            recalls = [
                await self._recalls.start(event) for event in parcel.events if isinstance(event, RecallEvent)
            ]
            if recalls:
                waiting.append(asyncio.gather(*recalls))
                waiting[-1].add_done_callback(partial(self._close_after_recalls, parcel, outcome))
            else:
                self._close(parcel, outcome)
        if waiting:
            await asyncio.wait(waiting, timeout=_RECALL_PATIENCE)

    def _close_after_recalls(
        self, parcel: _Parcel, outcome: int | InsightError, recalls: asyncio.Future[list[str | None]]
    ) -> None:
        problem = next(filter(None, recalls.result()), None)
        self._close(parcel, StoreError(problem) if problem else outcome)

    def _close(self, parcel: _Parcel, outcome: int | InsightError) -> None:
        self._queue.task_done()
        if parcel.receipt is None or parcel.receipt.done():
            return
        if isinstance(outcome, int):
            parcel.receipt.set_result(outcome)
        else:
            parcel.receipt.set_exception(outcome)

    def _react(self, heard: Heard) -> None:
        try:
            self._on_heard(heard)
        except Exception as error:  # noqa: BLE001  # one message must not end the recording of all chats
            log.error("A stored message got no reaction: %s", describe(error))

    def _write(self, batch: _Batch) -> None:
        sightings = [
            event.sighting
            for parcel in batch.parcels
            for event in _messages(parcel)
            if self._workspace.settings.mode_of(event.sighting.group_id) is not Mode.OFF
        ]
        for sighting in sightings:
            sighting.time = self._echoes.first_time(sighting)
            self._readmit(sighting)
        self._record(sightings, batch)

    def _record(self, sightings: list[Sighting], batch: _Batch) -> None:
        """Halves the list until a refused row stands alone. What is offered again is a mere redelivery."""
        workspace = self._workspace
        try:
            for recorded in record_gradually(workspace.store, workspace.settings, sightings, self._source):
                batch.recorded.append(recorded)
        except RefusedRowError as error:
            if middle := len(sightings) // 2:
                self._record(sightings[:middle], batch)
                self._record(sightings[middle:], batch)
            else:
                batch.refused.add(id(sightings[0]))
                self._metrics.refused.inc()
                log.error("A message was not stored: %s", error)

    def _hear(self, parcels: list[_Parcel], recorded: list[Recorded]) -> list[Heard]:
        settings = self._workspace.settings
        events = {id(event.sighting): (event, parcel) for parcel in parcels for event in _messages(parcel)}
        arrivals = []
        for each in recorded:
            if settings.mode_of(each.chat.group_id).speaks or is_veto(each.sighting.text):
                event, parcel = events[id(each.sighting)]
                arrivals.append(Arrival(each, event.is_admin, answerable=parcel.receipt is None))
        return hear(self._workspace, arrivals) if arrivals else []

    def _readmit(self, sighting: Sighting) -> None:
        """A forgotten member is not recorded, so their wish to be known again has to be read before that."""
        if not OPT_IN_PHRASE.search(sighting.text):
            return
        workspace, now = self._workspace, self._workspace.clock()
        settings = workspace.settings.for_group(sighting.group_id)
        is_fresh = now - sighting.time <= settings.turn.max_age_seconds
        wished = (
            is_fresh
            and sighting.is_speech
            and opts_back_in(addressed_text(sighting.text, settings.persona.names))
        )
        if wished and opt_in(workspace, sighting.user_id):
            sighting.time = max(sighting.time, int(workspace.clock()) + 1)  # only what follows is recorded


def _messages(parcel: _Parcel) -> list[MessageEvent]:
    return [event for event in parcel.events if isinstance(event, MessageEvent)]
