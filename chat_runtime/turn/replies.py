"""A reply that is ready to be sent, and how long one may be."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from chat_runtime.turn.context import TurnContext
from insight_core.base.text import fold

_SERIOUS = re.compile(
    r"怎么(?!样|了|这么|又)|怎样|如何|为什么|为啥|帮我|帮忙|请问|请教|解释|区别|步骤|建议|教我|难受|崩溃|害怕"
    r"|不想活|想死|自杀|轻生|[活撑]不下去|抑郁|绝望|\b(?:suicid\w+|want to die|kill myself|depressed)\b"
    r"|\b(?:how (?:do|to|can|does|should)|why|help|explain|difference|advice)\b"
)


@dataclass(frozen=True, slots=True)
class Reply:
    context: TurnContext
    lines: list[str]  # whole, so that a link cannot slip past the outgoing gate in two halves
    bubbles: list[str]
    removed: Sequence[str] = ()  # the cause of each thing that the gate took out, in order

    @property
    def withheld(self) -> str | None:
        """What took the last of it, if nothing is left to say."""
        return self.removed[-1] if self.removed and not self.bubbles else None


def is_serious(text: str) -> bool:
    """Whether a message asks for help or thought, so that its answer may be longer than the group's habit."""
    return _SERIOUS.search(fold(text)) is not None
