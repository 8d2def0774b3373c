"""The live bot's decisions over a log, on the log's clock, in a scratch workspace. Nothing is sent."""

from collections import Counter
from collections.abc import AsyncIterator
from dataclasses import dataclass, field

from chat_runtime.group_files import GroupFileCache
from chat_runtime.ingest.incoming import IncomingMessage
from chat_runtime.ingest.waking import Exchanges, woken_bot
from chat_runtime.metrics import Metrics
from chat_runtime.proactive.deciding import Decider
from chat_runtime.turn.composing import Composer
from chat_runtime.turn.context import ContextBuilder
from chat_runtime.turn.gate import objection
from chat_runtime.turn.journal import Ending, failure_outcome
from chat_runtime.turn.replies import Reply
from insight_core.attention.watch import Watch
from insight_core.base.errors import BudgetSpent, LlmError
from insight_core.base.messages.model import Message
from insight_core.db.chats import Chat, get_group, local_bots
from insight_core.db.decisions import Decision, Kind
from insight_core.llm import Gate, Prompt, Purpose
from insight_core.llm.client import Tokens
from insight_core.pipeline.lexicon_refresh import refresh_lexicon
from insight_core.pipeline.link_model import LinkedHistory, link_history
from insight_core.threads import LinkModel
from insight_core.workspace import Workspace

_LEXICON_SECONDS = 20 * 60
_LEXICON_MESSAGES = 25
_ANSWER_TOKENS = 80
_DECLINING = {Purpose.DECISION: '{"speak": false}', Purpose.LEXICON: '{"terms": []}', Purpose.CHAT: "…"}


class CountingGate(Gate):
    """Counts every call. With no `payer`, it sends none, and answers as a model that always declines."""

    def __init__(self, scratch: Workspace, payer: Workspace | None) -> None:
        """`payer` is the real home, whose budget for today is charged, whatever the log's days are."""
        workspace = payer or scratch
        super().__init__(workspace.home, workspace.store, lambda: workspace.settings, workspace.clock)
        self.really = payer is not None
        self.calls: Counter[str] = Counter()
        self.refusal: BudgetSpent | None = None
        self._prompt_bytes: Counter[str] = Counter()

    @property
    def tokens(self) -> dict[Purpose, Tokens]:
        return {
            Purpose(purpose): Tokens.likely(self._prompt_bytes[purpose], calls * _ANSWER_TOKENS)
            for purpose, calls in self.calls.items()
        }

    async def ask(self, purpose: Purpose, prompt: Prompt, group_id: str, user_id: str = "") -> str:
        try:
            # In nobody's name: the log's people are not stored, and lose none of their shares.
            answer = await super().ask(purpose, prompt, "") if self.really else _DECLINING[purpose]
        except BudgetSpent as error:
            self.refusal = error
            raise
        except LlmError:
            self._count(purpose, prompt)
            raise
        self._count(purpose, prompt)
        return answer

    def _count(self, purpose: Purpose, prompt: Prompt) -> None:
        self.calls[purpose.value] += 1
        self._prompt_bytes[purpose.value] += len((prompt.system + prompt.user).encode())


@dataclass(frozen=True, slots=True)
class Replayed:
    group_id: str
    decision: Decision
    messages: list[Message]
    reply: list[str]


@dataclass
class Replay:
    workspace: Workspace
    gate: CountingGate
    messages: int = 0
    _now: float = 0
    _said: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        workspace = self.workspace
        workspace.clock = lambda: self._now
        self._file_cache = GroupFileCache(workspace)
        self._contexts = ContextBuilder(workspace, self._file_cache, workspace.recaller(self.gate), Metrics())
        self._composer = Composer(workspace, self._contexts, self.gate)
        self._decider = Decider(workspace, self._contexts, self._composer, self.gate, self._send)

    async def run(self, model: LinkModel) -> AsyncIterator[Replayed]:
        async with self.gate:
            for history in link_history(self.workspace, model):
                by_seq = {message.seq: message for message in history.messages}
                async for decision in self._group(history, by_seq):
                    said, self._said = self._said, []
                    yield Replayed(
                        history.group_id, decision, [by_seq[seq] for seq in decision.message_seqs], said
                    )

    async def _group(self, history: LinkedHistory, by_seq: dict[int, Message]) -> AsyncIterator[Decision]:
        with self.workspace.store.read() as connection:
            chat, bots = get_group(connection, history.group_id), local_bots(connection)
        settings = self.workspace.settings.for_group(chat.group_id)
        files = self._file_cache.group(chat.group_id)
        watch, exchanges, refreshed_at, refreshed_index = Watch(), Exchanges(), 0.0, 0
        for index, (message, link, _) in enumerate(history):
            self._now, self.messages = message.time, self.messages + 1
            if self._now - refreshed_at >= _LEXICON_SECONDS and index - refreshed_index >= _LEXICON_MESSAGES:
                refreshed_at, refreshed_index = self._now, index
                await refresh_lexicon(
                    self.workspace,
                    chat,
                    lambda prompt: self.gate.ask(Purpose.LEXICON, prompt, chat.group_id),
                    until=self._now - 1,
                )
            trending = files.lexicon.trending(self._now) if files else ()
            watch.observe(message, link, trending, settings)
            incoming = IncomingMessage(chat, chat.bot_id, message, by_seq.get(message.quoted_seq or 0))
            if not exchanges.allows(message.user_id, self._now, settings.turn):
                continue
            if bot_id := woken_bot(incoming, bots, settings.persona.names):
                exchanges.count(message.user_id, self._now)
                recent = history.messages[max(0, index - settings.turn.context_messages) : index + 1]
                yield await self._answer(chat, bot_id, message, recent)
            elif choice := watch.choose(self._now, trending, settings.attention):
                decision = await self._decider.decide(chat, chat.bot_id, watch, choice)
                if decision.outcome == "sent":
                    exchanges.count(message.user_id, self._now)
                yield decision

    async def _answer(self, chat: Chat, bot_id: str, call: Message, recent: list[Message]) -> Decision:
        try:
            reply = await self._composer.answer(bot_id, chat.group_id, [call], recent)
            outcome = (await self._send(reply)).outcome if self.gate.really else "would_answer"
        except LlmError as error:
            outcome = failure_outcome(error)
        return Decision(
            chat_id=chat.id,
            time=self._now,
            bot_id=bot_id,
            kind=Kind.WOKEN,
            outcome=outcome,
            message_seqs=[call.seq],
        )

    async def _send(self, reply: Reply) -> Ending:
        chat_id = reply.context.chat_id
        safety, files = self.workspace.safety(chat_id), self._file_cache.group(chat_id)
        if reason := reply.withheld or objection(reply, safety, files):
            return Ending(reason)
        self._said = reply.bubbles
        for bubble in reply.bubbles:
            self._contexts.note_said(chat_id, bubble, reply.context.user_id)
        return Ending("sent")
