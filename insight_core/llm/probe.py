"""Finding out whether an endpoint, key and model work together, and what form they need."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib import resources

from insight_core.base.errors import OptionRefused, Rejected, UnusableAnswer
from insight_core.base.settings.llm import Endpoint, LlmSettings
from insight_core.base.templates import template
from insight_core.llm.budget import Purpose
from insight_core.llm.client import ChatRequest, Prompt, RoleMessage
from insight_core.llm.completions import Completion
from insight_core.llm.dialects import after_answer
from insight_core.llm.gate import Gate
from insight_core.llm.providers import THINKERS_ROOM, THINKING_SWITCHES, Dialect, listed_dialect

VISION = "llm.vision"
_ANSWER_TOKENS = 32
_RED = re.compile(r"[红紅]|\bred\b", re.I)


@dataclass(frozen=True)
class Findings:
    """Of a model that answered. Each is a sentence for the operator."""

    needs: list[str]
    warnings: list[str]


def to_probe(settings: LlmSettings) -> list[Endpoint]:
    """Each model that is set up, once. The vision model has a test of its own."""
    distinct: dict[object, Endpoint] = {}
    for each in settings.sections.values():
        identity = each.base_url, each.model, each.api_key, str(each.extra_body), each.section == VISION
        distinct.setdefault(identity, each)
    return list(distinct.values())


async def probe(gate: Gate, owner: str | None, endpoint: Endpoint | None = None) -> Findings:
    """Test the main model, or another, on the owner's behalf. Raises the LlmError that says what is wrong.

    It starts from the providers' table, whatever was learned before, and the gate keeps what it finds.
    """
    endpoint = endpoint or gate.settings.endpoint()
    request = ChatRequest(endpoint, listed_dialect(endpoint), _prompt(picture=endpoint.section == VISION))
    async with gate:
        account = gate.account(Purpose.CHAT, "", owner or "")
        request, completion = await gate.negotiate(request, account)
        if completion.has_thought or completion.ran_out_thinking:
            for switched in _with_each_switch(request):
                with suppress(OptionRefused, Rejected):  # the endpoint has not this switch
                    completion = await gate.send(switched, account)
                    if not (completion.has_thought or completion.ran_out_thinking):
                        _check(completion)
                        gate.keep(switched)
                        return _findings(switched, completion)
            room = max(request.dialect.room, THINKERS_ROOM)  # a real prompt takes more thought than this
            request = replace(request, dialect=request.dialect.but(room=room))
            request, completion = await gate.negotiate(request, account)
            roomier = replace(request, dialect=after_answer(request.dialect, completion))
            if roomier.body != request.body:
                request, completion = await gate.negotiate(roomier, account)
    if completion.ran_out_thinking:
        raise UnusableAnswer(
            f"the model spent all {request.most_tokens.completion:,} output tokens on thinking, "
            "and could not be told to stop; choose one that thinks less"
        )
    _check(completion)
    gate.keep(replace(request, dialect=after_answer(request.dialect, completion)))
    return _findings(request, completion)


def _prompt(*, picture: bool) -> Prompt:
    """It has all that a reply's has, so that whatever is refused is refused now."""
    instruction = template(__package__, "probe.txt").render(picture=picture)
    if picture:
        red = resources.files(__package__).joinpath("prompts", "red.png").read_bytes()
        return Prompt(instruction, "ping", _ANSWER_TOKENS, png=red)
    earlier = RoleMessage("user", "ping"), RoleMessage("assistant", "好")
    return Prompt(instruction, "ping", _ANSWER_TOKENS, earlier=earlier)


def _with_each_switch(request: ChatRequest) -> Iterator[ChatRequest]:
    for switch in THINKING_SWITCHES.values():
        switched = replace(request, dialect=request.dialect.but(thinking_off=switch))
        if switched.body != request.body:
            yield switched


def _check(completion: Completion) -> None:
    if not completion.is_cut_off:  # to run past so small a limit is no fault
        completion.text()


def _findings(request: ChatRequest, completion: Completion) -> Findings:
    dialect, usual = request.dialect, Dialect()
    needs = {
        f"It takes its output limit as {dialect.limit_field}.": dialect.limit_field != usual.limit_field,
        "It sets its own temperature.": not dialect.temperature,
        "It takes no system message, so that goes into the user's.": not dialect.system_role,
        "It takes no earlier turns, so they are folded into one message.": not dialect.earlier_turns,
        f"Its thinking is turned off with `{''.join(dialect.thinking_off)}`.": dialect.thinking_off
        and not completion.has_thought,
    }
    room = request.most_tokens.completion - request.prompt.max_tokens
    warnings = {
        f"It cannot be told to stop thinking, and gets {room:,} tokens a request for it. "
        "Replies will be slower and dearer.": completion.has_thought,
        "It did not name the colour of the test picture, so it may not see pictures.": request.prompt.png
        and (completion.is_cut_off or not _RED.search(completion.text())),
    }
    return Findings(*([said for said, holds in each.items() if holds] for each in (needs, warnings)))
