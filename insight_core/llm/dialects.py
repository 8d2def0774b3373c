"""Learning what form a model wants from its refusals and its answers, for every process to use."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path

from insight_core.base.files import digest
from insight_core.base.health_records import read_record, record_lock, record_path, write_record
from insight_core.base.home import Home
from insight_core.base.settings.llm import Endpoint
from insight_core.llm.completions import Completion
from insight_core.llm.failures import BAD_REQUEST, TOO_LONG, Complaint
from insight_core.llm.providers import (
    ROOMS,
    THINKERS_ROOM,
    THINKING_SWITCHES,
    USUAL_ROOM,
    Dialect,
    listed_dialect,
)

log = logging.getLogger(__name__)

_LIMIT = re.compile(r"max_(?:completion_|new_|output_)?tokens", re.I)
_TOO_HIGH = re.compile(r"too (?:large|high)|range|less than|at most|exceed|maximum|between|<=|范围", re.I)
# The part of a dialect that is given up when a refusal says this.
_OPTIONS = {
    "earlier_turns": re.compile(r"reasoning_content|assistant|alternat|successive|multi-?turn", re.I),
    "system_role": re.compile(r"\bsystem\W+(?:role|message|prompt)|support\W+system\b|developer instr", re.I),
    "json_mode": re.compile(r"response_format|json[_ ](?:object|mode)|\b20024\b", re.I),
    "temperature": re.compile(r"temperature", re.I),
}
_THINKING = re.compile("|".join(["think", "reasoning", "思考", *THINKING_SWITCHES]), re.I)


def after_refusal(dialect: Dialect, complaint: Complaint) -> Iterator[Dialect]:
    """The forms that might meet the complaint, the likeliest first."""
    if complaint.status not in {*BAD_REQUEST, 500}:  # llama.cpp's, when a chat template raises
        return
    text = complaint.text
    if TOO_LONG.search(text) or (_LIMIT.search(text) and _TOO_HIGH.search(text)):
        yield from (dialect.but(room=room) for room in reversed(ROOMS) if room < dialect.room)
    elif dialect.limit_field in text:
        other = "max_completion_tokens" if dialect.limit_field == "max_tokens" else "max_tokens"
        yield dialect.but(limit_field=other)
    yield from (dialect.but(**{option: False}) for option, said in _OPTIONS.items() if said.search(text))
    if dialect.thinking_off and _THINKING.search(text):
        yield dialect.but(thinking_off={}, room=max(dialect.room, USUAL_ROOM))
    elif not dialect.thinking_off:  # some models answer only a stream while they think
        named = (switch for name, switch in THINKING_SWITCHES.items() if re.search(rf"\b{name}\b", text))
        yield from (dialect.but(thinking_off=switch) for switch in named)


def after_answer(dialect: Dialect, completion: Completion) -> Dialect:
    """A model that thinks has room for it next time, and more if it ran out."""
    if completion.starts_in_reasoning:
        dialect = dialect.but(opens_reasoning=True)
    if completion.ran_out_thinking:
        more = min((room for room in ROOMS if room > dialect.room), default=dialect.room)
        return dialect.but(room=max(more, THINKERS_ROOM))
    return dialect.but(room=dialect.room or USUAL_ROOM) if completion.has_thought else dialect


def known_dialect(home: Home, endpoint: Endpoint) -> Dialect:
    try:
        return read_record(_path(home, endpoint), Dialect) or listed_dialect(endpoint)
    except OSError as problem:  # it can be learned again
        log.error("What the endpoint needs was not read: %s", problem)
        return listed_dialect(endpoint)


def keep_dialect(home: Home, endpoint: Endpoint, dialect: Dialect) -> None:
    if dialect == known_dialect(home, endpoint):
        return
    try:
        with record_lock(home, "dialect"):
            write_record(_path(home, endpoint), dialect)
    except OSError as problem:  # the caller needs the request's own outcome
        log.error("What the endpoint needs was not noted: %s", problem)


def _path(home: Home, endpoint: Endpoint) -> Path:
    identity = f"{endpoint.base_url} {endpoint.model} {endpoint.extra_body}"
    return record_path(home, f"dialect-{digest(identity.encode())}")
