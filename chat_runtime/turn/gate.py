"""The outgoing gate: what the bot may say, since the operator's account answers for it.

`OutgoingGate.reply` mends a model's answer. All that is sent, whoever wrote it, meets `objection`.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from chat_runtime.group_files import GroupFiles
from chat_runtime.turn.context import ContextBuilder, TurnContext
from chat_runtime.turn.replies import Reply
from chat_runtime.turn.speech import wrapping
from chat_runtime.turn.speech.bubbles import as_bubbles, without_rambling
from chat_runtime.turn.speech.code import marked_as_code
from chat_runtime.turn.speech.copying import COPIED_EXAMPLE, without_borrowing, without_prompt
from chat_runtime.turn.speech.finishing import finish
from chat_runtime.turn.speech.labels import without_labels
from chat_runtime.turn.speech.repeats import repeats, said_together, without_loops
from chat_runtime.turn.speech.sentences import finished_part, sentences
from insight_core.base.errors import NotSpeech
from insight_core.base.messages.model import Message
from insight_core.base.messages.segments import tidy
from insight_core.base.safety import Hazard, SafetyFilter
from insight_core.base.safety.outgoing import gives_helpline
from insight_core.base.settings import GroupSettings
from insight_core.base.text import squeeze
from insight_core.llm import Prompt
from insight_core.workspace import Workspace

# Far more than is ever sent. On a model that loops, the rules take quadratic time.
_LONGEST_ANSWER = 8000
_LONGEST_COMFORT = 1500  # its helpline tends to come last
_LINE_END = re.compile(r"(?<!\d)\n|\n(?!\d)")  # but not one that may be inside a number


@dataclass(frozen=True, slots=True)
class Occasion:
    """What a model's answer was written for."""

    context: TurnContext
    prompt: Prompt
    shown: Sequence[Message] = ()
    calls: Sequence[Message] = ()  # none if nobody asked
    serious: bool = False

    @property
    def listeners(self) -> set[str]:
        """The callers, and whoever spoke with them. An unasked line names none, being for everyone."""
        spoke = (*self.shown, *self.calls)
        return {each.user_id for each in spoke if any(said_together(each, call) for call in self.calls)}


@dataclass
class _Draft:
    text: str
    removed: list[str] = field(default_factory=list)

    def remove(self, cause: str, mend: Callable[[str], str]) -> None:
        if self.text and (mended := tidy(mend(self.text))) != self.text:
            self.text = mended
            self.removed.append(cause)


@dataclass(frozen=True)
class OutgoingGate:
    workspace: Workspace
    contexts: ContextBuilder

    def reply(self, occasion: Occasion, answer: str, *, cut_off: bool = False) -> Reply:
        """Raises NotSpeech if the answer holds none, so that the model can be asked again."""
        context = occasion.context
        settings = self.workspace.settings.for_group(context.chat_id)
        draft = _speech(answer, occasion, settings, cut_off=cut_off)
        _remove_hazards(draft, self.workspace.safety(context.chat_id))

        limits, is_comfort = settings.turn, gives_helpline(draft.text)
        length = limits.serious_length if occasion.serious or is_comfort else 0
        size = max(context.reply_max_length, length), limits.max_bubbles
        if not (is_comfort and len(draft.text) <= _LONGEST_COMFORT):
            draft.remove("rambling", lambda text: "\n".join(without_rambling(text.splitlines(), *size)))
        lines = draft.text.splitlines()
        bubbles = as_bubbles(lines, *size)
        if voice := context.finishing:
            most = len(bubbles) if length else limits.max_bubbles  # a serious answer is not split further
            asked = " ".join(call.text for call in occasion.calls)
            recent = self.contexts.said(context.chat_id)
            bubbles = finish(bubbles, voice, recent, most, asked=asked, code=marked_as_code(answer))
        said = self.contexts.said(context.chat_id, limits.repeat_seconds, to=occasion.listeners)
        fresh = [bubble for bubble in bubbles if not repeats(bubble, said)]
        return Reply(context, lines, fresh, draft.removed if fresh == bubbles else [*draft.removed, "repeat"])


def objection(reply: Reply, safety: SafetyFilter, files: GroupFiles | None) -> str | None:
    """Why these words may not be sent, if they may not."""
    whole = "\n".join(reply.lines)
    for text in dict.fromkeys([whole, *reply.lines, *reply.bubbles]):
        if hazard := safety.outgoing_hazard(text, within=whole):
            return hazard.value
        if files and files.style.is_banned(text):
            return "banned"
    return None


def _speech(answer: str, occasion: Occasion, settings: GroupSettings, *, cut_off: bool) -> _Draft:
    people = [each for each in (*occasion.shown, *occasion.calls) if each.user_id != occasion.context.bot_id]
    heard = [each.text for each in people]
    names = settings.persona.names, {each.sender_name for each in people}
    sayable = [settings.persona.description, *settings.persona.rules, *heard]  # a rule may state a fact

    draft = _Draft(tidy(answer[:_LONGEST_ANSWER]))
    draft.remove("reasoning", partial(wrapping.without_reasoning, heard=heard))
    draft.remove("template_token", wrapping.without_template_tokens)
    draft.remove("data", partial(wrapping.without_data, heard=heard))
    if cut_off:
        draft.remove("cut_off", finished_part)
    draft.remove("prompt_text", partial(without_prompt, prompt=occasion.prompt, sayable=sayable))
    draft.remove("reasoning", wrapping.without_commentary)
    draft.remove("markup", wrapping.without_markup)
    draft.remove("speaker_label", lambda text: without_labels(text, *names, heard))
    draft.remove("loop", without_loops)
    known = _known(occasion, settings)
    draft.remove(COPIED_EXAMPLE, partial(without_borrowing, examples=occasion.context.examples, known=known))
    if not draft.text:
        raise NotSpeech(draft.removed[-1] if draft.removed else "empty")
    return draft


def _known(occasion: Occasion, settings: GroupSettings) -> list[str]:
    """What the model was told apart from the examples."""
    persona, context = settings.persona, occasion.context
    chat = (text for each in (*occasion.shown, *occasion.calls) for text in (each.text, each.sender_name))
    own = persona.description, *persona.names, *persona.interests, *persona.rules
    return [*chat, *own, context.voice, context.remainder]


def _remove_hazards(draft: _Draft, safety: SafetyFilter) -> None:
    """A link or a contact takes its sentence with it. A blocked word takes all, as off limits."""
    hazard_in = partial(safety.outgoing_hazard, within=draft.text)

    def without(hazard: Hazard, text: str) -> str:
        if hazard is Hazard.BLOCKED_WORD:
            return ""
        lines = [
            "".join(each for each in sentences(line) if hazard_in(each) is not hazard)
            for line in _LINE_END.split(text)
        ]
        # "看这里：" goes with the line that it led to.
        led_on = (
            line
            for line, after in zip(lines, [*lines[1:], "."], strict=True)
            if after or not line.endswith(("：", ":"))
        )
        mended = tidy("\n".join(led_on))
        is_in_no_one_sentence = mended == text
        return "" if is_in_no_one_sentence or not squeeze(mended) else mended

    while draft.text and (hazard := hazard_in(draft.text)):
        draft.remove(hazard.value, partial(without, hazard))
