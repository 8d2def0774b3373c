"""What a model said, without its reasoning and wrapping."""

import re
from typing import Any

from pydantic_core import from_json

from insight_core.base.errors import UnusableAnswer

_CLOSES_REASONING = re.compile(r"</(?:think|thinking|reasoning)>", re.IGNORECASE)
_OPENS_REASONING = re.compile(r"<(?:think|thinking|reasoning)>", re.IGNORECASE)


def without_reasoning(content: str) -> str:
    """A block may be whole, lack its opening tag (the template wrote it) or never close (cut off)."""
    *_, after = _CLOSES_REASONING.split(content)
    answer, *_ = _OPENS_REASONING.split(after, maxsplit=1)
    return answer.strip()


def reasoning_in(content: str) -> str:
    """What `without_reasoning` leaves out. A model that was told not to think may write an empty block."""
    rest = content.replace(without_reasoning(content), "", 1)
    return _OPENS_REASONING.sub("", _CLOSES_REASONING.sub("", rest)).strip()


def starts_in_reasoning(content: str) -> bool:
    return bool(_CLOSES_REASONING.search(content)) and not _OPENS_REASONING.search(content)


def json_object(answer: str) -> dict[str, Any]:
    """The JSON object in an answer, whatever fence or sentence surrounds it."""
    try:
        found: dict[str, Any] = from_json(answer[answer.index("{") : answer.rindex("}") + 1])
    except ValueError:
        raise UnusableAnswer("the answer holds no complete JSON object") from None
    return found
