"""What the bot may say, since the operator's account answers for it."""

from collections.abc import Sequence
from dataclasses import dataclass

from chat_runtime.group_files import GroupFiles
from chat_runtime.turn.context import ContextBuilder, TurnContext
from chat_runtime.turn.replies import Reply, as_bubbles, repeats, spoken_lines
from insight_core.base.messages.model import Message
from insight_core.base.safety import SafetyFilter
from insight_core.llm import Prompt
from insight_core.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Occasion:
    """What a model's answer was written for."""

    context: TurnContext
    prompt: Prompt
    shown: Sequence[Message] = ()
    calls: Sequence[Message] = ()  # none if nobody asked
    serious: bool = False


@dataclass(frozen=True)
class OutgoingGate:
    workspace: Workspace
    contexts: ContextBuilder

    def reply(self, occasion: Occasion, answer: str, *, cut_off: bool = False) -> Reply:
        if cut_off:
            answer = answer[: max(map(answer.rfind, "。！？!?\n")) + 1]
        context = occasion.context
        settings = self.workspace.settings.for_group(context.chat_id)
        lines, limits = spoken_lines(answer, settings.persona.names), settings.turn
        longest = max(context.reply_max_length, limits.serious_length if occasion.serious else 0)
        bubbles = as_bubbles(dict.fromkeys(lines), longest, limits.max_bubbles)
        said = self.contexts.said(context.chat_id, within=limits.repeat_seconds)
        return Reply(context, lines, [bubble for bubble in bubbles if not repeats(bubble, said)])


def objection(reply: Reply, safety: SafetyFilter, files: GroupFiles | None) -> str | None:
    """Why these words may not be sent, if they may not."""
    for text in dict.fromkeys(["".join(reply.lines), *reply.lines, *reply.bubbles]):
        if hazard := safety.hazard(text):
            return hazard.value
        if files and files.style.is_banned(text):
            return "banned"
    return None
