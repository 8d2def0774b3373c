"""Events and deliveries on their way to the sidecar: in order, in the background, in bounded memory."""

import asyncio
from collections import deque
from dataclasses import dataclass

from .connection import Connection, Refused, Route, Unavailable, encode
from .trouble import Clock, Complaint, Log, Outage

MAX_QUEUED_BYTES = 8_000_000
MAX_BATCH_EVENTS = 500
_GATHER_SECONDS = 0.05
_POST_SECONDS = 15.0
_CLOSING_SECONDS = 2.0


@dataclass(frozen=True, slots=True)
class Parcel:
    route: Route
    body: bytes


class Outbox:
    def __init__(self, connection: Connection, log: Log, clock: Clock) -> None:
        self._connection = connection
        self._log = log
        self._outage = Outage("forwarding", log, clock)
        self._overflow = Complaint(log, clock)
        self._refusal = Complaint(log, clock)
        self._queue: deque[Parcel] = deque()
        self._queued_bytes = 0
        self._sender: asyncio.Task[None] | None = None

    def put(self, route: Route, body: object) -> None:
        """It encodes at once, as the host goes on to edit its events."""
        parcel = Parcel(route, encode(body))
        if len(parcel.body) > MAX_QUEUED_BYTES:
            self._refusal.make(f"an event of over {MAX_QUEUED_BYTES:,} bytes is dropped.")
            return
        self._queue.append(parcel)
        self._queued_bytes += len(parcel.body)
        while self._queued_bytes > MAX_QUEUED_BYTES:
            self._take()
            self._overflow.make("the queue is full, so its oldest events are dropped.")
        if self._sender is None or self._sender.done():
            self._sender = asyncio.create_task(self._send_all())

    async def aclose(self) -> None:
        if self._sender is None:
            return
        try:
            await asyncio.wait_for(self._sender, _CLOSING_SECONDS)
        except TimeoutError:
            self._log.warning("Group Insight: stopping with events that the sidecar has not taken.")

    async def _send_all(self) -> None:
        await asyncio.sleep(_GATHER_SECONDS)
        while self._queue:
            await self._send(self._next_request())

    def _next_request(self) -> Parcel:
        first = self._take()
        if first.route is not Route.EVENTS:
            return first
        events = [first.body]
        while self._queue and self._queue[0].route is Route.EVENTS and len(events) < MAX_BATCH_EVENTS:
            events.append(self._take().body)
        return Parcel(Route.EVENTS, b"[%b]" % b",".join(events))

    def _take(self) -> Parcel:
        parcel = self._queue.popleft()
        self._queued_bytes -= len(parcel.body)
        return parcel

    async def _send(self, request: Parcel) -> None:
        """Sending again is safe: the sidecar stores a redelivery once."""
        while True:
            try:
                answer = await self._connection.post(request.route, request.body, _POST_SECONDS)
            except Unavailable as error:
                self._outage.failed(str(error))
                await asyncio.sleep(self._outage.pause)
                continue
            except Refused as error:
                self._refusal.make(f"{error}; it is dropped.")
            else:
                if answer.get("errors"):
                    self._refusal.make("the sidecar refused malformed events, and stored the others.")
            self._outage.ended()
            return
