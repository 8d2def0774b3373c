"""The gate: no request leaves before its unit, and the most that it can cost, are reserved."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Self

from sqlalchemy import Connection

from insight_core.base.clock import Clock, day_of
from insight_core.base.errors import (
    BudgetSpent,
    CutOff,
    Denied,
    LlmError,
    Rejected,
    Unanswered,
    Unavailable,
    UnusableAnswer,
)
from insight_core.base.home import Home
from insight_core.base.settings import Settings
from insight_core.base.settings.llm import Endpoint, LlmSettings
from insight_core.db import Store
from insight_core.db.usage import Account, Amounts, charge, correct, lock_month, read_spent
from insight_core.llm.budget import Purpose
from insight_core.llm.client import ChatRequest, Prompt, Tokens, WrongDialect, output_limit
from insight_core.llm.completions import Completion
from insight_core.llm.costs import cost_at, cost_of, prices_of
from insight_core.llm.dialects import after_answer, keep_dialect, known_dialect
from insight_core.llm.embedding import Embeddings, request_embeddings
from insight_core.llm.limits import Limit, Request
from insight_core.llm.outages import Served, is_down, note_request
from insight_core.llm.refusals import note_refusal
from insight_core.llm.transport import connection_pool

# A full batch of labels, which stands in for a request that is not written yet.
_LARGE_PROMPT_BYTES = 8000
_LARGE_ANSWER_TOKENS = 1200
_USUAL_TOKENS = Tokens(1000, 400)


class Gate:
    """Use it as an async context manager, within one event loop. Each request reads the settings anew."""

    def __init__(self, home: Home, store: Store, settings: Callable[[], Settings], clock: Clock) -> None:
        self._home, self._store, self._settings, self._clock = home, store, settings, clock

    @property
    def settings(self) -> LlmSettings:
        return self._settings().llm

    async def __aenter__(self) -> Self:
        self._http = connection_pool()
        return self

    async def __aexit__(self, *_exception: object) -> None:
        await self._http.aclose()

    def requests_left(self, purpose: Purpose) -> int:
        """How many more it would let through today. Under a ceiling that is a forecast, by the usual size."""
        settings = self._settings()
        endpoint = settings.llm.endpoint(purpose)
        limit = output_limit(endpoint, known_dialect(self._home, endpoint), _LARGE_ANSWER_TOKENS)
        large = Tokens(_LARGE_PROMPT_BYTES, limit)
        most, usual = cost_of(large, purpose, settings), cost_of(_USUAL_TOKENS, purpose, settings)
        with self._store.read() as connection:
            limits = self._limits(connection, settings, self.account(purpose, ""), most)
        return min(
            1 + (limit.left - most.of(limit.unit)) // usual.of(limit.unit) if limit.allows(most) else 0
            for limit in limits
            if usual.of(limit.unit) or not limit.allows(most)
        )

    def account(self, purpose: Purpose, group_id: str, user_id: str = "") -> Account:
        """`group_id` is a chat id, and `user_id` the member who caused the request, if one did."""
        return Account(day_of(self._clock(), self._settings().timezone), purpose.value, group_id, user_id)

    async def ask(self, purpose: Purpose, prompt: Prompt, group_id: str, user_id: str = "") -> str:
        """The answer of the purpose's model, or for a reply that it fails, of the fallback."""
        account, failures = self.account(purpose, group_id, user_id), []
        for endpoint in self._endpoints(purpose):
            request = ChatRequest(endpoint, known_dialect(self._home, endpoint), prompt)
            try:
                _, completion = await self.negotiate(request, account)
                return completion.text()
            except CutOff:
                raise  # its beginning may do
            # What one provider's filter refused is not taken to another.
            except (Denied, Rejected, Unavailable, UnusableAnswer) as error:
                failures.append(error)
        raise min(failures, key=lambda error: isinstance(error, Denied | Rejected))  # one worth retrying

    async def negotiate(self, request: ChatRequest, account: Account) -> tuple[ChatRequest, Completion]:
        """Send it in each form that the refusals ask for. Only a form that was answered is kept."""
        tried = []
        while True:
            tried.append(request.dialect)
            try:
                completion = await self.send(request, account)
            except WrongDialect as refusal:
                if refusal.instead in tried:
                    error = Rejected(str(refusal))
                    await asyncio.to_thread(note_request, self._home, request.endpoint, error, self._clock())
                    raise error from None
                request = replace(request, dialect=refusal.instead)
            else:
                learned = replace(request, dialect=after_answer(request.dialect, completion))
                if len(tried) > 1 or learned != request:
                    await asyncio.to_thread(self.keep, learned)
                return request, completion

    def keep(self, request: ChatRequest) -> None:
        """Have every process use this request's form for its endpoint."""
        keep_dialect(self._home, request.endpoint, request.dialect)

    async def send(self, request: ChatRequest, account: Account) -> Completion:
        """Exactly one request. Even an unusable answer is billed."""
        if request.endpoint.base_url is None:
            raise Denied("no model is set up; run `insight init`")
        return await self._paid(
            request.endpoint, account, request.most_tokens, partial(request.send, self._http)
        )

    async def embed(self, texts: Sequence[str], group_id: str, user_id: str = "") -> list[list[float]]:
        """One request to the embedder's endpoint, at the embedder's own price."""
        embedder, account = self._settings().embedder, self.account(Purpose.EMBEDDING, group_id, user_id)
        most = Tokens(sum(len(text.encode(errors="replace")) for text in texts), 0)
        answer = await self._paid(
            embedder, account, most, partial(request_embeddings, self._http, embedder, texts)
        )
        return answer.vectors

    def _endpoints(self, purpose: Purpose) -> list[Endpoint]:
        """In the order to try them."""
        own = self.settings.endpoint(purpose)
        if purpose is not Purpose.CHAT or not (fallback := self.settings.endpoints.get("fallback")):
            return [own]
        return sorted([own, fallback], key=lambda each: is_down(self._home, each, self._clock()))

    async def _paid[Answer: (Completion, Embeddings)](
        self, served: Served, account: Account, most: Tokens, send: Callable[[], Awaitable[Answer]]
    ) -> Answer:
        """Reserve the most, then settle by what is reported, or give back what surely was not billed."""
        settings = self._settings()
        prices = prices_of(served, settings)
        reserved = cost_at(most, prices)
        await asyncio.to_thread(self._reserve, settings, account, reserved)
        try:
            async with self._tracking_outage(served):
                answer = await send()
        except LlmError as error:
            if not isinstance(error, Unanswered):
                await asyncio.to_thread(self._correct, account, Amounts(requests=1) - reserved)
            raise
        if answer.usage:
            billed = cost_at(most.corrected_by(answer.usage), prices)
            await asyncio.to_thread(self._correct, account, billed - reserved)
        return answer

    @asynccontextmanager
    async def _tracking_outage(self, endpoint: Served) -> AsyncIterator[None]:
        """The health rules learn of an outage from this."""
        try:
            yield
        except LlmError as error:
            await asyncio.to_thread(note_request, self._home, endpoint, error, self._clock())
            raise
        note_request(self._home, endpoint, None, self._clock())

    def _reserve(self, settings: Settings, account: Account, cost: Amounts) -> None:
        with self._store.write() as connection:
            lock_month(connection, account.month)
            limits = self._limits(connection, settings, account, cost)
            if (met := next((limit for limit in limits if not limit.allows(cost)), None)) is None:
                charge(connection, account, cost)
                return
        # One member's share is meant to run out, and the bot still answers everyone else.
        if account.purpose == Purpose.CHAT and account.group_id and met.setting != "member_share":
            note_refusal(self._home, settings.budget, met, self._clock())
        raise BudgetSpent(f"{met.name} is spent")

    def _correct(self, account: Account, amounts: Amounts) -> None:
        with self._store.write() as connection:
            correct(connection, account, amounts)

    def _limits(
        self, connection: Connection, settings: Settings, account: Account, cost: Amounts
    ) -> list[Limit]:
        spent = read_spent(connection, account, settings.owner)
        now = datetime.fromtimestamp(self._clock(), settings.timezone)
        return list(Request(settings.budget, settings.owner, account, cost, spent, now).limits())
