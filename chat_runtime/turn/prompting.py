"""A turn's prompt: the persona first and unchanging, for the provider's cache, and all else after it."""

from collections.abc import Mapping, Sequence

from chat_runtime.turn.context import TurnContext
from insight_core.base.messages.model import Message
from insight_core.base.messages.private import private_peer
from insight_core.base.settings import GroupSettings
from insight_core.base.templates import quoted, template
from insight_core.llm import Prompt

_LINE_LENGTH = 200
_CALL_LENGTH = 600
_NAME_LENGTH = 24
_MAX_TOKENS = 512


def chat_prompt(settings: GroupSettings, request: str) -> Prompt:
    persona = template(__package__, "persona.j2").render(persona=settings.persona)
    return Prompt(persona.strip(), request.strip(), _MAX_TOKENS, temperature=settings.turn.temperature)


def turn_prompt(
    context: TurnContext,
    calls: Sequence[Message],
    recent: Sequence[Message],
    settings: GroupSettings,
    now: str,
    *,
    serious: bool,
) -> Prompt:
    """`calls` are the messages to answer. Over the size limit, the oldest lines of `recent` go first."""
    transcript = Transcript([*recent, *calls], context.bot_id)
    called = {message.seq for message in calls}
    call_lines = [transcript.line(message, _CALL_LENGTH) for message in calls]
    earlier = [transcript.line(message) for message in recent if message.seq not in called]

    def render() -> str:
        return template(__package__, "turn.j2").render(
            context=context,
            calls=call_lines,
            earlier=earlier,
            private=private_peer(context.chat_id),
            bubbles=max(1, min(context.usual_bubbles, settings.turn.max_bubbles)),
            serious=serious,
            now=now,
        )

    while len(user := render()) > settings.turn.max_prompt_characters and (earlier or len(call_lines) > 1):
        del (earlier or call_lines)[0]
    return chat_prompt(settings, user)


class Transcript:
    """Messages as prompt lines. Names and texts are JSON strings, so neither can pass for anything else."""

    def __init__(self, messages: Sequence[Message], bot_id: str) -> None:
        self._by_seq: Mapping[int | None, Message] = {message.seq: message for message in messages}
        self._names = {
            message.user_id: quoted(message.sender_name[:_NAME_LENGTH] or "群友") for message in messages
        }
        self._names[bot_id] = "你"

    def line(self, message: Message, length: int = _LINE_LENGTH) -> str:
        notes = [
            f"@{self._names[user]}" for user in dict.fromkeys(message.mentions[:3]) if user in self._names
        ]
        if parent := self._by_seq.get(message.quoted_seq):
            notes = [f"回复{self._names[parent.user_id]}的{quoted(parent.text[: length // 4])}"]
        note = f"（{' '.join(notes)}）" if notes else ""
        return f"{self._names[message.user_id]}{note}：{quoted(message.text[:length])}"
