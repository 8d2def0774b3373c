"""The memory block of a prompt."""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass

from insight_core.base.safety import SafetyFilter
from insight_core.base.templates import quoted, template
from insight_core.memory.layers.reading import Layers
from insight_core.memory.screening import text_hazard
from insight_core.models.memories import Memory

_NAME_LENGTH = 24


@dataclass(frozen=True, slots=True)
class MemoryBlock:
    prompt: str = ""
    memory_ids: tuple[int, ...] = ()
    gap_id: int | None = None  # counts as asked once the reply is delivered
    message_seqs: tuple[int, ...] = ()  # the messages that it quotes


def is_fit(text: str, safety: SafetyFilter) -> bool:
    return bool(text) and not text_hazard(text, safety)


def fit_names(names: Mapping[str, str], safety: SafetyFilter) -> dict[str, str]:
    """A nickname is its owner's text like any other."""
    return {user_id: name[:_NAME_LENGTH] for user_id, name in names.items() if is_fit(name, safety)}


def render_memory(
    events: Sequence[Memory],
    layers: Layers,
    speaker_accounts: Container[str],
    names: Mapping[str, str],
    certainty: Callable[[Memory], str],
    safety: SafetyFilter,
) -> MemoryBlock:
    """The memories have passed a `MemoryScreen`; `safety` is for the names."""
    parts = {
        name: [each for each in found if each.text]
        for name, found in {"events": events, **vars(layers)}.items()
    }
    if not any(parts.values()):
        return MemoryBlock()
    names = fit_names(names, safety)
    others = list(
        dict.fromkeys(
            each.subject for each in events if each.subject and each.subject not in speaker_accounts
        )
    )

    def who(memory: Memory) -> str:
        """Others are numbered, since two can share a nickname."""
        if memory.subject not in others:
            return "对方" if memory.subject else ""
        return f"群友{others.index(memory.subject) + 1}" + (
            quoted(names[memory.subject]) if memory.subject in names else ""
        )

    prompt = template("insight_core.memory", "block.j2").render(**parts, who=who, certainty=certainty)
    shown = tuple(each.id for found in parts.values() for each in found)
    return MemoryBlock(prompt.strip(), shown, next((gap.id for gap in parts["gaps"]), None))
