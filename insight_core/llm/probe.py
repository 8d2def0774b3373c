"""Finding out whether an endpoint, key and model work together."""

from contextlib import suppress

from insight_core.base.errors import UnusableAnswer
from insight_core.base.templates import template
from insight_core.llm.budget import Purpose
from insight_core.llm.client import Prompt
from insight_core.llm.gate import Gate


async def probe(gate: Gate, owner: str | None) -> None:
    """Send one small request on the owner's behalf. Raises the LlmError that says what is wrong."""
    instruction = template(__package__, "probe.txt").render()
    async with gate:
        with suppress(UnusableAnswer):  # a model that thinks past the output limit has still accepted the key
            await gate.ask(Purpose.CHAT, Prompt(instruction, "ping", 32), "", owner or "")
