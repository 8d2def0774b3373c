"""Finding out whether an endpoint, key and model work together, and what form they need."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib import resources

from insight_core.base.errors import OptionRefused, Rejected, UnusableAnswer
from insight_core.base.settings.llm import Endpoint, LlmSettings
from insight_core.base.templates import template
from insight_core.db.usage import Account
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
        thinks = _thought(completion)
        if thinks and (switched := await _without_thinking(gate, request, account)):
            (request, completion), thinks = switched, False
        elif thinks:
            request, completion = await _with_room(gate, request, account)
    if completion.ran_out_thinking:
        raise UnusableAnswer(
            f"the model spent all {request.most_tokens.completion:,} output tokens on thinking, "
            "and could not be told to stop; choose one that thinks less"
        )
    answer = "" if completion.is_cut_off else completion.text()  # to run past so small a limit is no fault
    gate.keep(replace(request, dialect=after_answer(request.dialect, completion)))
    return _findings(request, answer, thinks=thinks)


def _prompt(*, picture: bool) -> Prompt:
    """It has all that a reply's has, so that whatever is refused is refused now."""
    instruction = template(__package__, "probe.txt").render(picture=picture)
    if picture:
        red = resources.files(__package__).joinpath("prompts", "red.png").read_bytes()
        return Prompt(instruction, "ping", _ANSWER_TOKENS, png=red)
    earlier = RoleMessage("user", "ping"), RoleMessage("assistant", "好")
    return Prompt(instruction, "ping", _ANSWER_TOKENS, earlier=earlier)


def _thought(completion: Completion) -> bool:
    return completion.has_thought or completion.ran_out_thinking


async def _without_thinking(
    gate: Gate, request: ChatRequest, account: Account
) -> tuple[ChatRequest, Completion] | None:
    """Each switch is judged by its effect, since a relay may take one and ignore it."""
    for switch in THINKING_SWITCHES.values():
        switched = replace(request, dialect=request.dialect.but(thinking_off=switch))
        with suppress(OptionRefused, Rejected):  # the endpoint lacks this one
            if switched.body != request.body and not _thought(
                completion := await gate.send(switched, account)
            ):
                return switched, completion
    return None


async def _with_room(gate: Gate, request: ChatRequest, account: Account) -> tuple[ChatRequest, Completion]:
    """More than this prompt may have needed, as a real one takes more thought."""
    roomy = request.dialect.but(room=max(request.dialect.room, THINKERS_ROOM))
    request, completion = await gate.negotiate(replace(request, dialect=roomy), account)
    roomier = replace(request, dialect=after_answer(request.dialect, completion))
    return (request, completion) if roomier.body == request.body else await gate.negotiate(roomier, account)


def _findings(request: ChatRequest, answer: str, *, thinks: bool) -> Findings:
    dialect, usual = request.dialect, Dialect()
    needs = {
        f"It takes its output limit as {dialect.limit_field}.": dialect.limit_field != usual.limit_field,
        "It sets its own temperature.": not dialect.temperature,
        "It takes no system message, so that goes into the user's.": not dialect.system_role,
        "It takes no earlier turns, so they are folded into one message.": not dialect.earlier_turns,
        f"Its thinking is turned off with `{''.join(dialect.thinking_off)}`.": dialect.thinking_off
        and not thinks,
    }
    room = request.most_tokens.completion - request.prompt.max_tokens
    warnings = {
        f"It cannot be told to stop thinking, and gets {room:,} tokens a request for it. "
        "Replies will be slower and dearer.": thinks,
        "It did not name the colour of the test picture, so it may not see pictures.": request.prompt.png
        and not _RED.search(answer),
    }
    return Findings(*([said for said, holds in each.items() if holds] for each in (needs, warnings)))
