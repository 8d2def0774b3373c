"""Sending a request again, and the call that someone in a chat is waiting for."""

import random
from collections.abc import Callable, Mapping

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type

from insight_core.base.errors import CutOff, NotSpeech, Throttled, Unavailable, UnusableAnswer
from insight_core.llm.budget import Purpose
from insight_core.llm.client import Prompt
from insight_core.llm.gate import Gate

_LIVE_ATTEMPTS = 2
_LONGEST_LIVE_WAIT = 2
_THROTTLED_BACKOFF = 30  # times the usual, so that a run's retries outlast a minute


def retrying(gate: Gate, stop: Callable[[RetryCallState], bool], longest_wait: float) -> AsyncRetrying:
    """Retries what may go better next time, after the wait that the provider asks for or a growing one."""

    def wait(state: RetryCallState) -> float:
        own = gate.settings.backoff_seconds * 2**state.attempt_number * random.uniform(0.5, 1)
        if state.outcome and isinstance(state.outcome.exception(), Throttled):
            own *= _THROTTLED_BACKOFF
        return float(min(_wait_asked_for(state) or own, longest_wait))

    worth_retrying = retry_if_exception_type((Unavailable, UnusableAnswer))
    return AsyncRetrying(retry=worth_retrying, stop=stop, wait=wait, reraise=True)


async def ask_live[T](
    gate: Gate,
    purpose: Purpose,
    prompt: Prompt,
    parse: Callable[[str], T],
    group_id: str,
    user_id: str,
    parse_beginning: Callable[[str], T] | None = None,
    reworded: Mapping[str, Prompt] | None = None,
) -> T:
    """Two attempts at most, then an LlmError. `parse` raises UnusableAnswer to ask again.

    An answer that was cut off goes to `parse_beginning`, if there is one. After one that held no speech,
    the second attempt sends the prompt that `reworded` has for that cause.
    """

    async def attempt() -> T:
        nonlocal prompt
        try:
            return await ask()
        except NotSpeech as error:
            prompt = (reworded or {}).get(error.cause, prompt)
            raise

    async def ask() -> T:
        try:
            return parse(await gate.ask(purpose, prompt, group_id, user_id))
        except CutOff as cut:
            if parse_beginning and cut.beginning:
                return parse_beginning(cut.beginning)
            raise

    def give_up(state: RetryCallState) -> bool:
        return state.attempt_number >= _LIVE_ATTEMPTS or _wait_asked_for(state) > _LONGEST_LIVE_WAIT

    return await retrying(gate, give_up, _LONGEST_LIVE_WAIT)(attempt)


def _wait_asked_for(state: RetryCallState) -> float:
    error = state.outcome and state.outcome.exception()
    return (error.retry_after or 0) if isinstance(error, Unavailable) else 0
