"""Stage two with an LLM: groups take turns at the budget, one batch each."""

import asyncio
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from filelock import Timeout

from insight_core.base.errors import Filtered, LlmError, Rejected, Unavailable, UnusableAnswer
from insight_core.db import pairs as pair_store
from insight_core.db.chats import Chat
from insight_core.db.progress import update_progress
from insight_core.llm import BackgroundCalls, Gate, Purpose
from insight_core.models.labels import Label
from insight_core.models.pairs import Candidate
from insight_core.pipeline.label_supervision import Supervisor
from insight_core.pipeline.options import SweepOptions
from insight_core.pipeline.planning import in_serving_order, quota
from insight_core.style.label_request import label_prompt, llm_labeller, read_labels
from insight_core.workspace import Workspace

Guard = Callable[[Chat], AbstractContextManager[None]]


@dataclass
class _Seat:
    """One group's part in this sweep."""

    chat: Chat
    quota: int
    sent: set[int] = field(default_factory=set)
    missed: set[int] = field(default_factory=set)
    finished: bool = False
    holdup: LlmError | None = None


class LlmLabelling:
    def __init__(self, workspace: Workspace, gate: Gate, options: SweepOptions, guard: Guard) -> None:
        """`guard` keeps one group's error from reaching the others."""
        self._workspace = workspace
        self._gate = gate
        self._options = options
        self._guard = guard
        self._labeller = llm_labeller(gate.settings)
        self._calls = BackgroundCalls(gate, Purpose.LABEL)
        self._supervisor = Supervisor(workspace, self._calls)

    async def run(self, chats: Sequence[Chat]) -> dict[Chat, LlmError | None]:
        """Returns, for each group that had work, what held it up if anything did."""
        order = in_serving_order(self._workspace, chats, self._options)
        seats = [_Seat(chat, quota(self._workspace.settings, chat, self._options)) for chat in order]
        async with self._gate:
            while not self._calls.stopped and (waiting := [seat for seat in seats if not seat.finished]):
                this_round = iter(waiting)
                await asyncio.gather(
                    *(self._serve(this_round) for _ in range(self._gate.settings.concurrency))
                )
            await self._supervisor.conclude()
        for seat in seats:
            if not seat.finished and self._next_batch(seat):
                seat.holdup = self._calls.stopped
        return {seat.chat: seat.holdup for seat in seats}

    async def _serve(self, seats: Iterator[_Seat]) -> None:
        while not self._calls.stopped and (seat := next(seats, None)):
            seat.finished = True  # unless its turn ends well
            with self._guard(seat.chat):
                try:
                    # Whichever sweep holds this lock is labelling the group, so no pair is paid for twice.
                    with self._workspace.home.lock(f"labels-{seat.chat.id}").acquire(blocking=False):
                        seat.finished = not await self._take_turn(seat)
                except Timeout:
                    continue
                except LlmError as error:
                    seat.holdup = error

    async def _take_turn(self, seat: _Seat) -> bool:
        """Label the group's next batch. False if it has none, or the model is set aside."""
        while batch := self._next_batch(seat):
            if not await self._supervisor.admits(seat.chat):
                return False
            if not self._reuse_labels(seat.chat, batch):
                seat.sent.update(pair.reply_seq for pair in batch)
                await self._label(seat, batch)
                return True
        return False

    def _next_batch(self, seat: _Seat) -> list[Candidate]:
        size = self._gate.settings.batch_size
        with self._workspace.store.read() as connection:
            redo_unless = self._labeller if self._options.redo_stale else None
            queue = pair_store.label_queue(
                connection, seat.chat.id, size + len(seat.missed), redo_unless=redo_unless
            )
        if len(queue) < size and seat.sent and not self._options.send_partial:
            return []  # the rest waits for company, or for `hold_hours` to pass
        again = [pair for pair in queue if pair.reply_seq in seat.missed]
        fresh = [pair for pair in queue if pair.reply_seq not in seat.sent]
        return (again + fresh[: seat.quota - len(seat.sent)])[:size]

    def _reuse_labels(self, chat: Chat, batch: list[Candidate]) -> bool:
        """Give their label to any pairs whose very words were paid for before."""
        with self._workspace.store.read() as connection:
            paid = pair_store.paid_labels(
                connection, chat.id, {pair.reply_text for pair in batch}, self._labeller
            )
        labels = {
            pair.reply_seq: label
            for pair in batch
            if (label := paid.get((pair.trigger_text, pair.reply_text)))
        }
        if labels:
            with self._workspace.store.write() as connection:
                pair_store.save_labels(connection, chat.id, labels, self._labeller)
        return bool(labels)

    async def _label(self, seat: _Seat, batch: list[Candidate]) -> None:
        asked = {pair.reply_seq for pair in batch}

        def parse(answer: str) -> dict[int, Label]:
            labels = read_labels(answer, batch)
            if not labels and len(batch) > 1 and not asked <= seat.missed:
                raise UnusableAnswer("the answer labels none of the pairs")  # the model's fault, not theirs
            return labels

        try:
            labels = await self._calls.ask(
                label_prompt(batch, self._gate.settings), parse, seat.chat.group_id
            )
        except (Filtered, Rejected) as error:
            if len(batch) > 1:
                # In a fixed order, two rejected pairs at the front would look like an outage in every sweep.
                mixed = random.sample(batch, len(batch))
                await self._label(seat, mixed[: len(batch) // 2])
                await self._label(seat, mixed[len(batch) // 2 :])
            elif isinstance(error, Filtered):
                self._save(seat, dict.fromkeys(asked))
            elif self._calls.succeeded:
                self._save(seat, dict.fromkeys(self._hopeless(seat, asked)))
            else:
                seat.missed |= asked  # nothing has worked yet, so the fault may not be this pair's
        except (Unavailable, UnusableAnswer) as error:
            self._supervisor.note_failure(error)
            self._save(seat, {})  # it had its turn: a batch that always fails must not stay in front
            raise
        else:
            settled = {**labels, **dict.fromkeys(self._hopeless(seat, asked - labels.keys()))}
            self._save(seat, settled)
            self._supervisor.note_answer(seat.chat, list(settled.values()))

    def _hopeless(self, seat: _Seat, missed: set[int]) -> set[int]:
        """Count a miss for each of these pairs, and return those that have had their last."""
        if not missed:
            return set()
        seat.missed |= missed
        with self._workspace.store.write() as connection:
            misses = {seq: pair_store.count_miss(connection, seat.chat.id, seq) for seq in missed}
        return {seq for seq in missed if misses[seq] >= pair_store.MAX_MISSES}

    def _save(self, seat: _Seat, labels: Mapping[int, Label | None]) -> None:
        with self._workspace.store.write() as connection:
            pair_store.save_labels(connection, seat.chat.id, labels, self._labeller)
            update_progress(connection, seat.chat.id, served_at=self._workspace.clock())
