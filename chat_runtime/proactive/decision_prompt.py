"""The prompt that asks whether to join in. Its assistant turns are all decisions, like the answer."""

import json
from collections.abc import Sequence
from dataclasses import replace

from chat_runtime.turn.context import TurnContext
from chat_runtime.turn.prompting import chat_prompt, exchanges, fitted, setting
from chat_runtime.turn.scene import Scene
from chat_runtime.turn.speech.copying import CAST, names_the_cast
from chat_runtime.turn.speech.repeats import repeats
from chat_runtime.turn.transcript import Transcript
from insight_core.base.messages.model import Message
from insight_core.base.settings import GroupSettings
from insight_core.base.templates import template
from insight_core.llm import Prompt
from insight_core.llm.client import RoleMessage


def decision_prompt(
    context: TurnContext,
    scene: Scene,
    messages: Sequence[Message],
    summary: str,
    settings: GroupSettings,
    *,
    summary_due: bool,
) -> Prompt:
    transcript = Transcript(scene, messages, settings.persona.names)
    heading = _render("topic.j2", summary=summary)
    request = _render(
        "decision.j2", context=context, setting=setting(scene, transcript), summary_due=summary_due
    )

    def turns(dropped: int) -> list[RoleMessage]:
        lines = transcript.turns(messages[dropped:], own=_as_decision)
        return [RoleMessage("user", heading), *lines, RoleMessage("user", f"\n{request}")]

    chat = [*_examples(), *fitted(turns, len(messages), settings)]
    return replace(chat_prompt(context, settings, chat, _render("decision_rules.j2")), json=True)


def unless_copied(words: str | None, messages: Sequence[Message]) -> str:
    """A small model may give an example's line or summary as its own, or speak of its people."""
    known = [text for each in messages for text in (each.text, each.sender_name)]
    shown = [json.loads(turn.content) for turn in _examples() if turn.role == "assistant"]
    fields = [each[name] for each in shown for name in ("text", "summary")]
    return "" if not words or repeats(words, fields) or names_the_cast(words, known) else words


def _examples() -> list[RoleMessage]:
    """A yes and a no. Shown only one, a small model always gives that one."""
    return exchanges(_render("decision_examples.j2", cast=CAST))


def _as_decision(text: str) -> str:
    return json.dumps({"speak": True, "text": text}, ensure_ascii=False)


def _render(name: str, **values: object) -> str:
    return template(__package__, name).render(values).strip()
