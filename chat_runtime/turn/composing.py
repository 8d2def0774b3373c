"""Working out what to say. A terminal and a QQ chat both get their replies here."""

from collections.abc import Sequence
from functools import partial

from chat_runtime.turn.context import ContextBuilder, TurnContext
from chat_runtime.turn.gate import Occasion, OutgoingGate
from chat_runtime.turn.prompting import turn_prompt, without_examples
from chat_runtime.turn.replies import Reply, is_serious
from chat_runtime.turn.scene import read_scene
from chat_runtime.turn.speech.copying import COPIED_EXAMPLE
from chat_runtime.turn.suspects import Suspects
from insight_core.base.errors import Filtered
from insight_core.base.messages.addressing import addressed_text
from insight_core.base.messages.model import Message
from insight_core.llm import Gate, Purpose, ask_live
from insight_core.workspace import Workspace


class Composer:
    def __init__(self, workspace: Workspace, contexts: ContextBuilder, gate: Gate) -> None:
        self.suspects = Suspects(lambda: workspace.clock())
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
        recent = [each for each in recent if each.seq > self._contexts.filtered_through(chat_id)]
        text = asked_text(calls, recent, settings.persona.names)
        shown = {message.seq for message in (*recent, *calls)}
        context = await self._contexts.build(bot_id, chat_id, caller, text, shown=shown, may_rewrite=True)
        if context.direct_reply:
            return direct(context)
        serious = is_serious(text)
        scene = await read_scene(self._workspace, self._contexts.roster, bot_id, chat_id, [*recent, *calls])
        write = partial(turn_prompt, calls=calls, recent=recent, settings=settings, serious=serious)
        try:
            return await self.suspects.ask(
                context,
                scene,
                write,
                lambda kept, prompt: self.generate(Occasion(kept, prompt, recent, calls, serious)),
            )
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
            {COPIED_EXAMPLE: without_examples(prompt, context, occasion.calls)},
        )


def asked_text(calls: Sequence[Message], recent: Sequence[Message], names: Sequence[str]) -> str:
    """What the last caller wants answered. A bare @ asks about the message that it quotes."""
    texts = {message.seq: message.text for message in recent}
    theirs = (call for call in calls if call.user_id == calls[-1].user_id)
    asked = (addressed_text(call.text, names) or texts.get(call.quoted_seq or 0, "") for call in theirs)
    return " ".join(asked).strip()


def direct(context: TurnContext) -> Reply:
    lines = [context.direct_reply] if context.direct_reply else []
    return Reply(context, lines, lines)
