"""Every event is committed here, in batches and in a thread, before anything reacts to it."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import batched

from chat_runtime.ingest.arrivals import Arrival, read_incoming
from chat_runtime.ingest.consent import Consent
from chat_runtime.ingest.dedup import Deduplicator
from chat_runtime.ingest.incoming import IncomingMessage
from chat_runtime.ingest.retraction_queue import RetractionQueue
from chat_runtime.ingest.retractions import Retractions
from chat_runtime.ingest.timekeeping import Timekeeper
from chat_runtime.ingest.waking import is_veto
from chat_runtime.metrics import Metrics
from insight_core.base.errors import InputError, InsightError, RefusedRowError, StoreError, describe
from insight_core.base.messages.events import ChatEvent, MessageEvent, RecallEvent
from insight_core.base.messages.matching import Source
from insight_core.base.messages.model import RawMessage
from insight_core.base.settings.bot import Mode
from insight_core.db.recording import Recorded, record_gradually
from insight_core.workspace import Workspace

log = logging.getLogger(__name__)

_BATCH_SIZE = 10_000  # it is held in memory beside a queue that fills again; a smaller one is slower
_REACTIONS_AT_ONCE = 50
_RETRY_SECONDS = 1
_RECALL_WAIT_SECONDS = 0.25


@dataclass(slots=True)
class _Entry:
    events: Sequence[ChatEvent]
    receipt: asyncio.Future[int] | None = None  # for a sender that waits for the commit


@dataclass
class _Batch:
    """It outlives a failed attempt, so that what was committed before the failure is still reacted to."""

    entries: list[_Entry]
    recorded: list[Recorded] = field(default_factory=list)
    refused: set[int] = field(default_factory=set)  # id() of each raw message
    erasing: set[int] = field(default_factory=set)  # likewise, of those that began an erasure


class Recorder:
    def __init__(
        self,
        workspace: Workspace,
        metrics: Metrics,
        consent: Consent,
        on_incoming: Callable[[IncomingMessage], None],
        retractions: Retractions,
    ) -> None:
        """`on_incoming` runs in the event loop. A recall is applied in a thread, after earlier events."""
        self.timekeeper = Timekeeper(workspace)
        self._workspace = workspace
        self._metrics = metrics
        self._consent = consent
        self._on_incoming = on_incoming
        self._queue: asyncio.Queue[_Entry] = asyncio.Queue(workspace.settings.serve.queue_size)
        self._retractions = retractions
        self._recalls = RetractionQueue(retractions.apply, workspace.settings.serve.queue_size)
        self._outage: str | None = None
        self._source = Source(is_live=True)
        self._dedup = Deduplicator()
        metrics.queued.set_function(self._queue.qsize)

    @property
    def problem(self) -> str | None:
        return self._outage or self._recalls.problem

    async def submit(self, event: ChatEvent) -> None:
        """For a socket. A full queue makes its reader wait; nothing is dropped."""
        await self._queue.put(_Entry((self.timekeeper.hear(event),)))

    async def store(self, events: Sequence[ChatEvent]) -> int:
        """Returns after the commit, with the number of new messages. Our bot answers none of them."""
        receipt: asyncio.Future[int] = asyncio.get_running_loop().create_future()
        await self._queue.put(_Entry([*map(self.timekeeper.hear, events)], receipt))
        return await receipt

    async def drain(self) -> None:
        await self._queue.join()

    async def run(self) -> None:
        while True:
            entries = [await self._queue.get()]
            entries += [self._queue.get_nowait() for _ in range(min(self._queue.qsize(), _BATCH_SIZE - 1))]
            batch = _Batch(entries)
            incoming = await self._commit(batch)
            self._metrics.stored.inc(len(batch.recorded))
            await self._finish(batch)
            for part in batched(incoming, _REACTIONS_AT_ONCE):
                for each in part:
                    self._react(each)
                await asyncio.sleep(0)  # a whole batch would hold up every request for half a second

    async def _commit(self, batch: _Batch) -> list[IncomingMessage]:
        offered = batch.entries
        while batch.entries or batch.recorded:
            try:
                await asyncio.to_thread(self._write, batch)
                incoming = await asyncio.to_thread(self._read_incoming, offered, batch.recorded)
            except (StoreError, OSError) as error:
                self._postpone(batch, StoreError(str(error)))
                await asyncio.sleep(_RETRY_SECONDS)
            else:
                self._outage = None
                return incoming
        return []

    def _postpone(self, batch: _Batch, error: StoreError) -> None:
        """Whoever waits is told, and can send again. A socket cannot, so its events are kept."""
        if self._outage != str(error):
            self._outage = str(error)
            log.error("Cannot store messages, and will keep trying: %s", error)
        for entry in batch.entries:
            if entry.receipt:
                self._close(entry, error)
        batch.entries = [entry for entry in batch.entries if entry.receipt is None]

    async def _finish(self, batch: _Batch) -> None:
        """An entry is done once its recalls and erasures are. A slow one holds up the rest only briefly."""
        new = {id(each.raw_message) for each in batch.recorded}
        waiting = []
        for entry in batch.entries:
            raw_messages = [id(event.raw_message) for event in _messages(entry)]
            outcome: int | InsightError = sum(each in new for each in raw_messages)
            if refused := len(batch.refused.intersection(raw_messages)):
                outcome = InputError(f"the database refused {refused} of the events; the rest are stored")
            recalls = [
                await self._recalls.start(event) for event in entry.events if isinstance(event, RecallEvent)
            ]
            if batch.erasing.intersection(raw_messages):
                recalls.append(asyncio.create_task(asyncio.to_thread(self._consent.finish)))
            if recalls:
                waiting.append(asyncio.gather(*recalls))
                waiting[-1].add_done_callback(partial(self._close_after_recalls, entry, outcome))
            else:
                self._close(entry, outcome)
        if waiting:
            await asyncio.wait(waiting, timeout=_RECALL_WAIT_SECONDS)

    def _close_after_recalls(
        self, entry: _Entry, outcome: int | InsightError, recalls: asyncio.Future[list[str | None]]
    ) -> None:
        problem = next(filter(None, recalls.result()), None)
        self._close(entry, StoreError(problem) if problem else outcome)

    def _close(self, entry: _Entry, outcome: int | InsightError) -> None:
        self._queue.task_done()
        if entry.receipt is None or entry.receipt.done():
            return
        if isinstance(outcome, int):
            entry.receipt.set_result(outcome)
        else:
            entry.receipt.set_exception(outcome)

    def _react(self, incoming: IncomingMessage) -> None:
        try:
            self._on_incoming(incoming)
        except Exception as error:  # noqa: BLE001  # one message must not end the recording of all chats
            log.error("A stored message got no reaction: %s", describe(error))

    def _write(self, batch: _Batch) -> None:
        raw_messages = []
        for event in (event for entry in batch.entries for event in _messages(entry)):
            if self._workspace.settings.mode_of(event.raw_message.group_id) is Mode.OFF:
                self._retractions.pass_over(event.raw_message)
            else:
                raw_messages.append(event.raw_message)
        start = 0
        for index, raw_message in enumerate(raw_messages):
            raw_message.time = self.timekeeper.first_time(raw_message)
            raw_message.time = self._dedup.first_time(raw_message)
            self._retractions.screen(raw_message)
            if request := self._consent.request_in(raw_message):
                self._record(raw_messages[start:index], batch)  # as consent stood before it
                start = index
                if self._consent.follow(raw_message, request):
                    batch.erasing.add(id(raw_message))
        self._record(raw_messages[start:], batch)

    def _record(self, raw_messages: list[RawMessage], batch: _Batch) -> None:
        """Halves the list until a refused row stands alone. What is offered again is a mere redelivery."""
        workspace = self._workspace
        try:
            for recorded in record_gradually(workspace.store, workspace.settings, raw_messages, self._source):
                batch.recorded.append(recorded)
        except RefusedRowError as error:
            if middle := len(raw_messages) // 2:
                self._record(raw_messages[:middle], batch)
                self._record(raw_messages[middle:], batch)
            else:
                batch.refused.add(id(raw_messages[0]))
                self._metrics.refused.inc()
                log.error("A message was not stored: %s", error)

    def _read_incoming(self, entries: list[_Entry], recorded: list[Recorded]) -> list[IncomingMessage]:
        settings = self._workspace.settings
        events = {id(event.raw_message): (event, entry) for entry in entries for event in _messages(entry)}
        arrivals = []
        for each in recorded:
            if settings.mode_of(each.chat.group_id).speaks or is_veto(each.raw_message.text):
                event, entry = events[id(each.raw_message)]
                arrivals.append(Arrival(each, event, answerable=entry.receipt is None))
        if not arrivals:
            return []
        with self._workspace.store.read() as connection:
            return read_incoming(connection, settings, arrivals)


def _messages(entry: _Entry) -> list[MessageEvent]:
    return [event for event in entry.events if isinstance(event, MessageEvent)]
