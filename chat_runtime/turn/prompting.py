"""Prompts as chat turns: the stable persona and voice, then examples, the chat, and what is asked.

A model writes what its own earlier turns look like, so those hold nothing but an answer's form.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import groupby

from chat_runtime.turn.context import TurnContext
from chat_runtime.turn.scene import Scene
from chat_runtime.turn.speech.copying import CAST
from chat_runtime.turn.transcript import Transcript, date_with_weekday
from insight_core.base.messages.events import Role
from insight_core.base.messages.model import Message
from insight_core.base.settings import GroupSettings
from insight_core.base.templates import template
from insight_core.llm import Prompt
from insight_core.llm.client import RoleMessage

_MAX_TOKENS = 512
_WORTH_REPEATING = 40  # characters of a post that a call quotes
# A server may read these in any text as the end of one turn and the start of another.
_CONTROL_TOKEN = re.compile(r"<(?=[|｜]|/?(?:s|think|\w+_of_turn)>)|\[(?=/?INST\])")


def chat_prompt(
    context: TurnContext, settings: GroupSettings, turns: Iterable[RoleMessage], rules: str = ""
) -> Prompt:
    """`turns` begin and end with the user's. Neighbours of one role are joined, as some providers demand."""
    # The voice comes last, so that all groups share the beginning that a provider caches.
    system = _render("persona.j2", persona=settings.persona), rules, context.voice
    *earlier, last = (
        RoleMessage(role, _CONTROL_TOKEN.sub(r"\g<0> ", "\n".join(turn.content for turn in run)).strip())
        for role, run in groupby(turns, key=lambda turn: turn.role)
    )
    return Prompt(
        "\n\n".join(filter(None, system)),
        last.content,
        _MAX_TOKENS,
        temperature=settings.turn.temperature,
        earlier=earlier,
    )


def turn_prompt(
    context: TurnContext,
    scene: Scene,
    calls: Sequence[Message],
    recent: Sequence[Message],
    settings: GroupSettings,
    *,
    serious: bool,
) -> Prompt:
    """`calls` are the messages to answer."""
    transcript = Transcript(scene, [*recent, *calls], settings.persona.names)
    called, quoted = {each.seq for each in calls}, {each.quoted_seq for each in calls}
    earlier = [
        each
        for each in recent
        if each.seq not in called and not (each.seq in quoted and len(each.text) > _WORTH_REPEATING)
    ]

    def turns(dropped: int) -> list[RoleMessage]:
        lines, answered = earlier[dropped:], calls[max(0, dropped - len(earlier)) :]
        request = _render(
            "turn.j2",
            context=context,
            setting=setting(scene, transcript),
            calls=[transcript.call(each) for each in answered],
            bubbles=max(1, min(context.usual_bubbles, settings.turn.max_bubbles)),
            serious=serious,
        )
        heading = f"【{'私聊' if scene.is_private else '群聊'}记录】"
        chat = [RoleMessage("user", heading), *transcript.turns(lines)] if lines else []
        return [*_with_an_answer([*_examples(context), *chat], calls), RoleMessage("user", f"\n{request}")]

    return chat_prompt(context, settings, fitted(turns, len(earlier) + len(calls), settings))


def without_examples(prompt: Prompt, context: TurnContext, calls: Sequence[Message]) -> Prompt:
    """The same turn, less the group's examples."""
    if not context.examples:
        return prompt
    return replace(prompt, earlier=_with_an_answer(prompt.earlier[2 * len(context.examples) :], calls))


def _with_an_answer(turns: Sequence[RoleMessage], calls: Sequence[Message]) -> Sequence[RoleMessage]:
    """With no answer to go by, a small model narrates."""
    if any(turn.role == "assistant" for turn in turns):
        return turns
    return [*exchanges(_render("stock_examples.j2", cast=CAST, english=calls[-1].text.isascii())), *turns]


def exchanges(script: str) -> list[RoleMessage]:
    """A template's paragraphs, the user's and the assistant's in turn."""
    blocks = enumerate(script.split("\n\n"))
    return [RoleMessage("assistant" if index % 2 else "user", block) for index, block in blocks]


def fitted(
    turns: Callable[[int], list[RoleMessage]], lines: int, settings: GroupSettings
) -> list[RoleMessage]:
    """`turns` without as many of its oldest lines as the size limit demands. The last line always stays."""
    attempts = map(turns, range(lines - 1))
    limit = settings.turn.max_prompt_characters
    fitting = (each for each in attempts if sum(len(turn.content) + 1 for turn in each) <= limit)
    return next(fitting, None) or turns(lines - 1)


def setting(scene: Scene, transcript: Transcript) -> str:
    """The time, the place and who is in charge."""

    def holding(role: Role) -> list[str]:
        return [transcript.speaker(user) for user, held in sorted(scene.roles.items()) if held is role]

    return _render(
        "setting.j2",
        now=f"{date_with_weekday(scene.now)} {scene.now:%H:%M}",
        scene=scene,
        owners=holding(Role.OWNER),
        admins=holding(Role.ADMIN),
        operator=scene.operator and transcript.speaker(scene.operator),
    )


def _examples(context: TurnContext) -> Iterable[RoleMessage]:
    for index, pair in enumerate(context.examples):
        yield RoleMessage("user", _render("example.j2", trigger=pair.trigger_text, is_first=not index))
        yield RoleMessage("assistant", pair.reply_text)


def _render(name: str, **values: object) -> str:
    return template(__package__, name).render(values).strip()
