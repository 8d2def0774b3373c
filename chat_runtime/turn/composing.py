"""Working out what to say. A terminal and a QQ chat both get their replies here."""

from collections.abc import Sequence
from functools import partial

from chat_runtime.turn.context import ContextBuilder, TurnContext
from chat_runtime.turn.gate import Occasion, OutgoingGate
from chat_runtime.turn.prompting import turn_prompt
from chat_runtime.turn.replies import Reply, is_serious
from insight_core.base.clock import minute_of
from insight_core.base.errors import Filtered
from insight_core.base.messages.addressing import addressed_text
from insight_core.base.messages.model import Message
from insight_core.llm import Gate, Purpose, ask_live
from insight_core.workspace import Workspace


class Composer:
    def __init__(self, workspace: Workspace, contexts: ContextBuilder, gate: Gate) -> None:
        self._workspace = workspace
        self._contexts = contexts
        self._gate = gate
        self.outgoing_gate = OutgoingGate(workspace, contexts)

    async def answer(
        self, bot_id: str, chat_id: str, calls: Sequence[Message], recent: Sequence[Message]
    ) -> Reply:
        """Answer `calls`. The reply has no bubbles if it would only repeat the bot. May raise LlmError."""
        settings = self._workspace.settings.for_group(chat_id)
        caller = calls[-1].user_id
        text = " ".join(
            addressed_text(call.text, settings.persona.names) for call in calls if call.user_id == caller
        )
        recent = [each for each in recent if each.seq > self._contexts.filtered_through(chat_id)]
        shown = {message.seq for message in (*recent, *calls)}
        context = await self._contexts.build(
            bot_id, chat_id, caller, text.strip(), shown=shown, may_rewrite=True
        )
        if context.direct_reply:
            return direct(context)
        serious = is_serious(text)
        now = minute_of(self._workspace.clock(), self._workspace.settings.timezone)
        prompt = turn_prompt(context, calls, recent, settings, now, serious=serious)
        try:
            return await self.generate(Occasion(context, prompt, recent, calls, serious))
        except Filtered:
            self._contexts.note_filtered(chat_id, max(shown))
            raise

    async def generate(self, occasion: Occasion) -> Reply:
        context, prompt = occasion.context, occasion.prompt
        mend = partial(self.outgoing_gate.reply, occasion)
        return await ask_live(
            self._gate,
            Purpose.CHAT,
            prompt,
            mend,
            context.chat_id,
            context.user_id,
            partial(mend, cut_off=True),
        )


def direct(context: TurnContext) -> Reply:
    lines = [context.direct_reply] if context.direct_reply else []
    return Reply(context, lines, lines)
