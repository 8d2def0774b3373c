"""What a turn is given from all that was learned. The built-in bot and the sidecar both get it here."""

import uuid
from collections import defaultdict, deque
from collections.abc import Collection, Set
from dataclasses import dataclass, field, replace

from sqlalchemy import Connection

from chat_runtime.group_files import GroupFileCache, GroupFiles
from chat_runtime.memory.recollection import Recollector
from chat_runtime.memory.requests import MemoryRequests
from chat_runtime.metrics import Metrics
from chat_runtime.turn.roster import Roster
from insight_core.admin.erasure import erasure_count
from insight_core.base.settings.bot import Mode
from insight_core.base.templates import quotations
from insight_core.db.exposures import last_delivery
from insight_core.db.scope import Viewer
from insight_core.experiment.buckets import is_control
from insight_core.lexicon.reader import render_slang
from insight_core.memory.recall import Recaller
from insight_core.models.exposures import DeliverySource
from insight_core.style.guidance import Guidance, LearnedPair
from insight_core.style.voice.documents import Voice
from insight_core.workspace import Workspace

_TURNS_COUNTED = 100
_REPLIES_KEPT = 12


@dataclass(frozen=True, slots=True)
class TurnContext:
    bot_id: str
    chat_id: str
    user_id: str
    day: str
    reply_max_length: int
    usual_bubbles: int = 1
    turn_id: str = field(default_factory=lambda: uuid.uuid4().hex)
    voice: str = ""  # the same from turn to turn, and so no part of `prompt`
    finishing: Voice | None = None  # the habits that a model's answer is brought to
    prompt: str = ""
    examples: tuple[LearnedPair, ...] = ()  # those in `prompt`
    remainder: str = ""  # `prompt` without them
    direct_reply: str | None = None
    delivery_source: DeliverySource = DeliverySource.PROVIDER
    # On a control day, these two hold what would have been injected.
    injection_types: tuple[str, ...] = ()
    source_ids: tuple[str, ...] = ()
    control: bool = False
    memory_ids: tuple[int, ...] = ()
    message_seqs: tuple[int, ...] = ()  # those that the prompt shows
    gap_id: int | None = None
    erasures: int = 0  # how many there had been; a later one may have taken what this turn rests on
    leaves_no_record: bool = False

    @property
    def sources(self) -> tuple[str, ...]:
        return (*(() if self.control else self.source_ids), *(f"memory:{each}" for each in self.memory_ids))

    @property
    def wording(self) -> list[str]:
        """What in it came from the chat."""
        return [*filter(None, [self.voice]), *quotations(self.prompt)]

    def without(self, words: Set[str]) -> TurnContext:
        """Less each line and example that holds one of `words`, and the voice if it is one."""
        if words.isdisjoint(self.wording):
            return self

        def kept(block: str) -> str:
            return "\n".join(line for line in block.split("\n") if words.isdisjoint(quotations(line)))

        examples = tuple(
            pair for pair in self.examples if words.isdisjoint((pair.trigger_text, pair.reply_text))
        )
        return replace(
            self,
            voice="" if self.voice in words else self.voice,
            prompt=kept(self.prompt),
            remainder=kept(self.remainder),
            examples=examples,
            gap_id=None,
        )

    @property
    def whole_prompt(self) -> str:
        """For a host that has one place to put it all."""
        return _blocks(self.voice, self.prompt)

    def as_delivered(self, text: str) -> TurnContext:
        """A host may ignore the direct reply and ask its model after all."""
        return self if text == self.direct_reply else replace(self, delivery_source=DeliverySource.PROVIDER)


@dataclass(frozen=True, slots=True)
class Said:
    text: str
    time: float
    user_id: str  # whom it answered


class ContextBuilder:
    """Building only reads, so it never waits for a writer."""

    def __init__(
        self, workspace: Workspace, file_cache: GroupFileCache, recaller: Recaller, metrics: Metrics
    ) -> None:
        self.requests = MemoryRequests(workspace)
        self.roster = Roster()
        self._recollector = Recollector(workspace, recaller)
        self._erasures: int | None = None
        self._workspace = workspace
        self._file_cache = file_cache
        self._metrics = metrics
        self._said = defaultdict[str, deque[Said]](lambda: deque(maxlen=_REPLIES_KEPT))
        self._was_direct = defaultdict[str, deque[bool]](lambda: deque(maxlen=_TURNS_COUNTED - 1))
        self._last_command: dict[tuple[str, str], float] = {}
        self._filtered_through: dict[str, int] = {}

    async def build(
        self,
        bot_id: str,
        chat_id: str,
        user_id: str,
        text: str,
        *,
        shown: Collection[int] = (),
        may_rewrite: bool = False,
        may_skip_model: bool = True,
    ) -> TurnContext:
        """`shown` are messages that the prompt holds anyway. With `may_rewrite`, recall may call the LLM."""
        with self._metrics.context_seconds.time():
            viewer = Viewer.in_chat(bot_id, chat_id, user_id)
            with self._workspace.store.read() as connection:
                erasures = self._note_erasures(connection)
                after = self.filtered_through(chat_id)
                leads = self._recollector.leads(connection, viewer, text, shown=shown, after=after)
            files, slang = self._files(chat_id), ""
            context = self._bare(bot_id, chat_id, user_id, erasures, files)
            if files:
                context = self._with_style(context, files, text, may_skip_model)
                # Knowing a word is not style, so neither a control day nor the breaker withholds it.
                slang = render_slang(files.lexicon.explained(text, self._workspace.safety(chat_id)))
            recalled = await self._recollector.recollect(
                viewer, text, leads, may_rewrite=may_rewrite and not context.direct_reply
            )
            return replace(
                context,
                prompt=_blocks(recalled.prompt, slang, context.prompt),
                remainder=_blocks(recalled.prompt, slang, context.remainder),
                memory_ids=recalled.memory_ids,
                message_seqs=(*shown, *recalled.message_seqs),
                gap_id=None if context.direct_reply else recalled.gap_id,
            )

    def bare(self, bot_id: str, chat_id: str, user_id: str) -> TurnContext:
        """A turn with the chat's rhythm, and nothing to inject."""
        return self._bare(bot_id, chat_id, user_id, self.note_erasures(), self._files(chat_id))

    def _bare(
        self, bot_id: str, chat_id: str, user_id: str, erasures: int, files: GroupFiles | None
    ) -> TurnContext:
        longest, bubbles = self._workspace.settings.for_group(chat_id).shape.max_length, 1
        if files and (shape := files.style.shape()) and shape.message_count:
            longest, bubbles = shape.reply_max_length, shape.bubbles_per_turn.p90
        return TurnContext(
            bot_id, chat_id, user_id, self._workspace.today(), longest, bubbles, erasures=erasures
        )

    def for_opening(self, bot_id: str, chat_id: str, user_id: str) -> TurnContext:
        """A turn that answers nothing, and so has the group's voice but no examples."""
        context, files = self.bare(bot_id, chat_id, user_id), self._files(chat_id)
        return self._with_style(context, files, None, may_skip_model=False) if files else context

    async def grant(self, bot_id: str, chat_id: str, user_id: str, text: str) -> TurnContext | None:
        """Act on a request to remember or to forget, which does write. None if the text is not one."""
        if (granted := await self.requests.grant(bot_id, chat_id, user_id, text)) is None:
            return None
        context = self.bare(bot_id, chat_id, user_id)
        return replace(context, direct_reply=granted.answer, leaves_no_record=granted.leaves_no_record)

    def note_erasures(self) -> int:
        """After an erasure by any process, nothing that was held in memory is served again."""
        with self._workspace.store.read() as connection:
            return self._note_erasures(connection)

    def _note_erasures(self, connection: Connection) -> int:
        count = erasure_count(connection)
        if self._erasures not in (None, count):
            self._file_cache.drop_all()
            self._said.clear()
            self.roster.clear()
            self._filtered_through.clear()  # an erased chat numbers its messages afresh
        self._erasures = count
        return count

    def command_for(self, bot_id: str, chat_id: str, sender_id: str, text: str) -> TurnContext | None:
        """The learned answer to a game bot's prompt, unless one was given within the cooldown."""
        files, now = self._files(chat_id), self._workspace.clock()
        match = files and files.protocols.command_for(sender_id, text, self._workspace.safety(chat_id))
        if not (files and match):
            return None
        with self._workspace.store.read() as connection:
            delivered = last_delivery(connection, files.chat.id, bot_id, DeliverySource.PROTOCOL_DIRECT)
        last = max(delivered or 0, self._last_command.get((bot_id, chat_id), 0))
        if now - last < self._workspace.settings.for_group(chat_id).protocols.cooldown_seconds:
            return None
        self._last_command[bot_id, chat_id] = now
        return replace(
            self.bare(bot_id, chat_id, sender_id),
            direct_reply=match.command,
            delivery_source=DeliverySource.PROTOCOL_DIRECT,
            source_ids=tuple(match.source_ids),
        )

    def note_filtered(self, chat_id: str, through: int) -> None:
        """The provider's filter refused a prompt that held messages up to this one. Any may be to blame."""
        self._filtered_through[chat_id] = max(through, self.filtered_through(chat_id))

    def filtered_through(self, chat_id: str) -> int:
        return self._filtered_through.get(chat_id, 0)

    def note_said(self, chat_id: str, text: str, user_id: str = "") -> None:
        self._said[chat_id].append(Said(text, self._workspace.clock(), user_id))

    def said(self, chat_id: str, within: float = float("inf"), to: Collection[str] = ()) -> list[str]:
        """The bot's last replies in this chat, oldest first: to these people, or else to anyone."""
        now = self._workspace.clock()
        lately = (each for each in self._said.get(chat_id, ()) if now - each.time < within)
        return [each.text for each in lately if not to or each.user_id in to]

    def _files(self, chat_id: str) -> GroupFiles | None:
        is_off = self._workspace.settings.mode_of(chat_id) is Mode.OFF
        return None if is_off else self._file_cache.group(chat_id)

    def _with_style(
        self, context: TurnContext, files: GroupFiles, text: str | None, may_skip_model: bool
    ) -> TurnContext:
        chat = files.chat
        if not (files.breaker.allows_injection() and self._file_cache.fleet_breaker.allows_injection()):
            return context
        settings = self._workspace.settings.for_group(chat.group_id)
        safety = self._workspace.safety(chat.group_id)
        lookup = text or "", settings, safety, self.said(chat.group_id)
        voice = files.style.card(safety)
        guidance = Guidance() if text is None else files.style.guidance(*lookup)
        types, sources = (*guidance.injection_types, *(["voice"] if voice else [])), guidance.source_ids
        if is_control(chat.bot_id, chat.group_id, context.day, settings):
            return replace(context, injection_types=types, source_ids=tuple(sources), control=True)
        was_direct = self._was_direct[chat.group_id]
        has_quota = sum(was_direct) + 1 <= round(settings.guidance.direct_share * _TURNS_COUNTED)
        direct = files.style.direct_reply(*lookup) if has_quota and may_skip_model else None
        was_direct.extend([direct is not None] if may_skip_model else [])
        remainder = guidance.render_patterns()
        return replace(
            context,
            voice=voice,
            finishing=files.style.voice(),
            prompt=_blocks(guidance.render_pairs(), remainder),
            examples=tuple(guidance.pairs),
            remainder=remainder,
            direct_reply=direct.text if direct else None,
            delivery_source=DeliverySource.SEMANTIC_DIRECT if direct else DeliverySource.PROVIDER,
            injection_types=types,
            source_ids=tuple(dict.fromkeys((*(direct.source_ids if direct else ()), *sources))),
        )


def _blocks(*blocks: str) -> str:
    return "\n\n".join(filter(None, blocks))
