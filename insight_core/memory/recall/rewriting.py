"""Other words for a question that recalled nothing, at the price of one call."""

import asyncio
import json
import logging

from insight_core.base.errors import LlmError
from insight_core.base.messages.segments import tidy
from insight_core.base.templates import template
from insight_core.db.scope import Viewer
from insight_core.llm import Gate, Prompt, Purpose, json_object

log = logging.getLogger(__name__)

_MOST_KEYWORDS = 6
_LONGEST_QUESTION = 300
_ANSWER_TOKENS = 100


async def rewrite_query(gate: Gate, viewer: Viewer, text: str, seconds: float) -> str:
    """Empty if the model has none, or fails."""
    system = template(__package__, "rewrite.txt").render(most=_MOST_KEYWORDS)
    user = json.dumps({"message": text[-_LONGEST_QUESTION:]}, ensure_ascii=False)
    prompt = Prompt(system, user, _ANSWER_TOKENS, json=True)
    try:
        async with asyncio.timeout(seconds):
            return read_keywords(await gate.ask(Purpose.MEMORY, prompt, viewer.chat_id, viewer.user_id))
    except (LlmError, TimeoutError) as error:
        log.info("A question was not rewritten: %s", str(error) or "no answer in time")
        return ""


def read_keywords(answer: str) -> str:
    match json_object(answer).get("keywords"):
        case [*keywords]:
            return tidy(" ".join(word for word in keywords[:_MOST_KEYWORDS] if isinstance(word, str)))
        case _:
            return ""
