"""Whether to speak on a topic. One call decides, writes the reply and renews the summary."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial

from pydantic import BaseModel, StrictBool, ValidationError

from chat_runtime.proactive.decision_prompt import decision_prompt, unless_copied
from chat_runtime.turn.composing import Composer
from chat_runtime.turn.context import ContextBuilder, TurnContext
from chat_runtime.turn.gate import Occasion
from chat_runtime.turn.journal import Ending
from chat_runtime.turn.replies import Reply
from chat_runtime.turn.scene import read_scene
from insight_core.attention.mood import heavy_mood
from insight_core.attention.summaries import read_summary, save_summary
from insight_core.attention.topics import Topic
from insight_core.attention.watch import Choice, Silence, Watch
from insight_core.base.errors import BudgetSpent, Filtered, LlmError, UnusableAnswer
from insight_core.base.messages.model import Message, Speaker
from insight_core.base.messages.segments import tidy
from insight_core.base.settings.bot import Mode
from insight_core.db.chats import Chat
from insight_core.db.decisions import Decision, Kind
from insight_core.db.history import read_by_seq
from insight_core.db.scope import Viewer
from insight_core.llm import Gate, Prompt, Purpose, json_object
from insight_core.memory.layers.rendering import is_fit
from insight_core.models.memories import Memory
from insight_core.workspace import Workspace

log = logging.getLogger(__name__)

_LINES_BEFORE_SUMMARY_END = 3
_MOOD_LINES = 8
_SUMMARY_LENGTH = 200


class _Verdict(BaseModel):
    speak: StrictBool = False
    text: str | None = None
    summary: str | None = None


def read_decision(answer: str) -> _Verdict:
    try:
        return _Verdict.model_validate(json_object(answer))
    except ValidationError:
        raise UnusableAnswer("the decision is not in the shape that was asked for") from None


@dataclass(frozen=True)
class Decider:
    workspace: Workspace
    contexts: ContextBuilder
    composer: Composer
    gate: Gate
    send: Callable[[Reply], Awaitable[Ending]]

    async def decide(self, chat: Chat, bot_id: str, watch: Watch, choice: Choice) -> Decision:
        topic, limits = choice.topic, self.workspace.settings.for_group(chat.group_id).attention
        decision = Decision(
            chat_id=chat.id,
            time=self.workspace.clock(),
            bot_id=bot_id,
            kind=Kind.UNASKED,
            outcome=choice.silence or Silence.HEAVY_MOOD,
            topic=topic.id,
            summary_id=topic.summary_id,
            message_seqs=_seqs_to_show(topic),
            scores=choice.scores,
            keywords=choice.keywords,
        )
        if choice.silence:
            return decision
        messages, summary = await asyncio.to_thread(self._read, chat, bot_id, topic)
        people = [message for message in messages if message.speaker is Speaker.HUMAN]
        stays_out = not people or heavy_mood([message.text for message in people[-_MOOD_LINES:]])
        watch.looked(topic, decision.message_seqs[-1], paid=not stays_out)
        if stays_out:
            return decision
        last, shown = people[-1], {message.seq for message in people}
        context = await self.contexts.build(
            bot_id, chat.group_id, last.user_id, last.text, shown=shown, may_skip_model=False
        )
        try:
            ending = await self._ask(chat, watch, topic, context, messages, summary)
        except LlmError as error:
            log.warning("No decision in group %s: %s", chat.group_id, error)
            watch.allowance += isinstance(error, BudgetSpent)
            if isinstance(error, Filtered):
                watch.give_up(topic)
                self.contexts.note_filtered(chat.group_id, decision.message_seqs[-1])
            ending = Ending.of_failure(error)
        watch.decided(topic, self.workspace.clock(), limits, spoke=ending.may_have_spoken)
        return ending.noted_in(replace(decision, summary_id=topic.summary_id), context)

    def _read(self, chat: Chat, bot_id: str, topic: Topic) -> tuple[list[Message], Memory | None]:
        with self.workspace.store.read() as connection:
            speakers = self.workspace.speakers(connection, chat.group_id)
            found = read_by_seq(connection, chat, speakers, _seqs_to_show(topic))
            summary = read_summary(connection, Viewer.in_chat(bot_id, chat.group_id), topic.summary_id)
        return sorted((each for each in found if each.text), key=lambda each: (each.time, each.seq)), summary

    async def _ask(
        self,
        chat: Chat,
        watch: Watch,
        topic: Topic,
        context: TurnContext,
        messages: list[Message],
        summary: Memory | None,
    ) -> Ending:
        settings = self.workspace.settings.for_group(chat.group_id)
        unsummarized = sum(line.seq > topic.summary_through for line in topic.lines)
        summary_due = summary is None or unsummarized > settings.attention.summary_after
        scene = await read_scene(
            self.workspace, self.contexts.roster, context.bot_id, chat.group_id, messages
        )
        write = partial(
            decision_prompt,
            messages=messages,
            summary=summary.text if summary else "",
            summary_due=summary_due,
            settings=settings,
        )

        async def ask(kept: TurnContext, prompt: Prompt) -> tuple[Occasion, str]:
            # Nobody waits for this, so a failure is not retried: it is one more silence.
            return Occasion(kept, prompt, messages), await self.gate.ask(
                Purpose.DECISION, prompt, chat.group_id
            )

        occasion, answer = await self.composer.suspects.ask(context, scene, write, ask)
        verdict = read_decision(answer)
        new_summary = tidy(unless_copied(verdict.summary, messages))[:_SUMMARY_LENGTH]
        if summary_due and new_summary and is_fit(new_summary, self.workspace.safety(chat.group_id)):
            await asyncio.to_thread(
                self._keep_summary, chat, context.bot_id, topic, new_summary, summary, messages
            )
        if not (verdict.speak and (text := unless_copied(verdict.text, messages))):
            return Ending(Silence.DECLINED)
        # Either may have changed while the model was thinking.
        is_active = self.workspace.settings.mode_of(chat.group_id) is Mode.ACTIVE
        if not is_active or self.workspace.clock() < watch.quiet_until:
            return Ending("held_back")
        reply = self.composer.outgoing_gate.reply(occasion, text)
        return (await self.send(reply)).of(reply)

    def _keep_summary(
        self, chat: Chat, bot_id: str, topic: Topic, text: str, before: Memory | None, messages: list[Message]
    ) -> None:
        viewer = Viewer.in_chat(bot_id, chat.group_id)
        with self.workspace.store.write() as connection:
            topic.summary_id = save_summary(
                connection, chat, viewer, text, before, messages, self.workspace.clock()
            )
        topic.summary_through = messages[-1].seq if topic.summary_id else 0


def _seqs_to_show(topic: Topic) -> list[int]:
    """The summary stands in for the messages at the topic's head."""
    seqs = [line.seq for line in topic.lines]
    return seqs[max(0, sum(seq <= topic.summary_through for seq in seqs) - _LINES_BEFORE_SUMMARY_END) :]
