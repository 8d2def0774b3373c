"""What the sidecar adds to a turn, and where in a model's request each part does best."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from .onebot import Fields

Message = dict[str, Any]  # one of an OpenAI-style request

_BEFORE_EXAMPLES = "【群表达指导】示例是群友以前的接法，不是你的经历。只学语气，不要照抄；人设优先。"
_AFTER_EXAMPLES = "（示例不是你们的对话。请回复这条消息。）"


@dataclass(frozen=True, slots=True, repr=False)
class Guidance:
    prompt: str = ""  # all of it, for a host that has only one place
    voice: str = ""
    examples: tuple[tuple[str, str], ...] = ()  # each trigger and its reply
    remainder: str = ""

    @classmethod
    def of(cls, prompt: str, answer: Fields) -> "Guidance":
        match answer:
            case {"voice": str(voice), "examples": list(listed), "remainder": str(remainder)}:
                return cls(prompt, voice, tuple(filter(None, map(_example, listed))), remainder)
        return cls(prompt, remainder=prompt)  # a sidecar may be older than its plugin

    def system(self, persona: str) -> str:
        """The voice seldom changes, so a provider's cache survives it."""
        return _joined(persona, self.voice)

    def example_turns(self) -> list[Message]:
        """They change on every turn, so they go after the history, which a provider can then still cache."""
        turns = []
        for number, (trigger, reply) in enumerate(self.examples):
            said = f"示例：有人对你说{json.dumps(trigger, ensure_ascii=False)}"
            turns.append({"role": "user", "content": _joined("" if number else _BEFORE_EXAMPLES, said)})
            turns.append({"role": "assistant", "content": reply})
        return turns

    def closing(self, *, after_example_turns: bool) -> str:
        """What follows the member's words. Without turns of their own, the examples are in it."""
        if after_example_turns:
            return _joined(_AFTER_EXAMPLES if self.examples else "", self.remainder)
        return self.prompt.removeprefix(self.voice).strip()

    def messages(self, text: str, *, persona: str = "", history: Iterable[Message] = ()) -> list[Message]:
        """A whole request. Keep only `text` and the reply in your history."""
        system = [{"role": "system", "content": content}] if (content := self.system(persona)) else []
        last = {"role": "user", "content": _joined(text, self.closing(after_example_turns=True))}
        return [*system, *history, *self.example_turns(), last]


def _example(listed: object) -> tuple[str, str] | None:
    match listed:
        case {"trigger": str(trigger), "reply": str(reply)}:
            return trigger, reply
    return None


def _joined(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
