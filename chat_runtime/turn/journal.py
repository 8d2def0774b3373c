"""How each turn ended, and writing that down."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from chat_runtime.metrics import Metrics
from chat_runtime.turn.context import TurnContext
from chat_runtime.turn.replies import Reply
from insight_core.base.clock import Clock
from insight_core.base.errors import BudgetSpent, Filtered, LlmError, NotSpeech
from insight_core.db import Store
from insight_core.db.chats import Chat
from insight_core.db.decisions import Decision, Kind, add_decision

FILTERED = "filtered"  # the provider's content filter refused the prompt
RECALLED = "recalled"  # something in the prompt was taken back while the model wrote
UNCONFIRMED = "unconfirmed"  # the send timed out, and may have arrived


@dataclass(frozen=True, slots=True)
class Ending:
    outcome: str  # "sent", or in one word why not
    reply_ids: Sequence[str] = ()
    removed: Sequence[str] = ()

    @classmethod
    def of_failure(cls, error: LlmError) -> Ending:
        return cls(failure_outcome(error), removed=[error.cause] if isinstance(error, NotSpeech) else ())

    def of(self, reply: Reply) -> Ending:
        """With what the outgoing gate did to the reply."""
        return replace(self, outcome=reply.withheld or self.outcome, removed=reply.removed)

    @property
    def may_have_spoken(self) -> bool:
        return self.outcome in {"sent", UNCONFIRMED}

    def noted_in(self, decision: Decision, context: TurnContext | None) -> Decision:
        decision = replace(decision, outcome=self.outcome, reply_ids=self.reply_ids, removed=self.removed)
        if context is None:
            return decision
        injected = () if context.control else context.source_ids
        return replace(decision, turn_id=context.turn_id, source_ids=injected, memory_ids=context.memory_ids)


def failure_outcome(error: LlmError) -> str:
    if isinstance(error, Filtered):
        return FILTERED
    return "no_budget" if isinstance(error, BudgetSpent) else "model_failed"


@dataclass(frozen=True)
class Journal:
    store: Store
    clock: Clock
    metrics: Metrics

    async def note(
        self,
        chat: Chat,
        bot_id: str,
        kind: Kind,
        ending: Ending,
        context: TurnContext | None = None,
        seqs: Sequence[int] = (),
        *,
        topic: int | None = None,
    ) -> None:
        now = self.clock()
        blank = Decision(
            chat_id=chat.id, time=now, bot_id=bot_id, kind=kind, outcome="", topic=topic, message_seqs=seqs
        )
        await self.write(ending.noted_in(blank, context))

    async def write(self, decision: Decision) -> None:
        await asyncio.to_thread(self._insert, decision)
        self.metrics.turns.labels(str(decision.outcome)).inc()

    def _insert(self, decision: Decision) -> None:
        with self.store.write() as connection:
            add_decision(connection, decision)
