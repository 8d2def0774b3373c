"""The gate: no request leaves before its unit, and the most that it can cost, are reserved."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from typing import Self

from sqlalchemy import Connection

from insight_core.base.clock import Clock, day_of
from insight_core.base.errors import BudgetSpent, Denied, LlmError, OptionRefused, Unanswered
from insight_core.base.home import Home
from insight_core.base.settings import Settings
from insight_core.base.settings.llm import LlmSettings, PriceSettings
from insight_core.db import Store
from insight_core.db.usage import Account, Amounts, charge, correct, lock_month, read_spent
from insight_core.llm.budget import Limit, Purpose, cost_of, limits
from insight_core.llm.client import ChatClient, Prompt, Tokens, Usage, connection_pool, output_limit
from insight_core.llm.embedding import request_embeddings
from insight_core.llm.outages import Endpoint, note_request

# A full batch of labels, which stands in for a request that is not written yet.
_LARGE_PROMPT_BYTES = 8000
_LARGE_ANSWER_TOKENS = 1200


class Gate:
    """Use it as an async context manager, within one event loop. Each request reads the settings anew."""

    def __init__(self, home: Home, store: Store, settings: Callable[[], Settings], clock: Clock) -> None:
        self._home, self._store, self._settings, self._clock = home, store, settings, clock

    @property
    def settings(self) -> LlmSettings:
        return self._settings().llm

    async def __aenter__(self) -> Self:
        self._http = connection_pool()
        self._client: ChatClient | None = None
        return self

    async def __aexit__(self, *_exception: object) -> None:
        await self._http.aclose()

    def requests_left(self, purpose: Purpose) -> int:
        """How many more it is sure to let through today. Under a money ceiling, cheap ones go further."""
        settings = self._settings()
        large = Tokens(_LARGE_PROMPT_BYTES, output_limit(settings.llm, _LARGE_ANSWER_TOKENS))
        cost = max(1, cost_of(large, settings.budget.prices))
        with self._store.read() as connection:
            binding = _limits(connection, settings, Account(self._today(), purpose.value, ""), cost)
        return max(0, min(limit.left // cost if limit.is_money else limit.left for limit in binding))

    async def ask(self, purpose: Purpose, prompt: Prompt, group_id: str, user_id: str = "") -> str:
        """`group_id` is a chat id, and `user_id` the member who caused the request, if one did."""
        settings = self._settings()
        client, prices = self._client_for(settings.llm), settings.budget.prices
        account = Account(self._today(), purpose.value, group_id, user_id)
        most = client.most_tokens(prompt)
        try:
            async with (
                self._reservation(settings, account, cost_of(most, prices)),
                self._tracking_outage(settings.llm),
            ):
                completion = await client.complete(prompt)
        except OptionRefused:
            return await self.ask(purpose, prompt, group_id, user_id)
        await self._settle(account, completion.usage, most, prices)  # an unusable answer is billed too
        return completion.text()

    async def embed(self, texts: Sequence[str], group_id: str, user_id: str = "") -> list[list[float]]:
        """One request to the embedder's endpoint, at the embedder's own price."""
        settings = self._settings()
        prices = PriceSettings(input=settings.embedder.price, output=0)
        account = Account(self._today(), Purpose.EMBEDDING.value, group_id, user_id)
        most = Tokens(sum(len(text.encode(errors="replace")) for text in texts), 0)
        async with (
            self._reservation(settings, account, cost_of(most, prices)),
            self._tracking_outage(settings.embedder),
        ):
            answer = await request_embeddings(self._http, settings.embedder, texts)
        await self._settle(account, answer.usage, most, prices)
        return answer.vectors

    @asynccontextmanager
    async def _reservation(self, settings: Settings, account: Account, cost: int) -> AsyncIterator[None]:
        """The cost is given back if the request surely was not billed."""
        await asyncio.to_thread(self._reserve, settings, account, cost)
        try:
            yield
        except LlmError as error:
            if cost and not isinstance(error, Unanswered):
                await asyncio.to_thread(self._correct, account, Amounts(cost=-cost))
            raise

    @asynccontextmanager
    async def _tracking_outage(self, endpoint: Endpoint) -> AsyncIterator[None]:
        """The health rules learn of an outage from this."""
        try:
            yield
        except LlmError as error:
            await asyncio.to_thread(note_request, self._home, endpoint, error, self._clock())
            raise
        note_request(self._home, endpoint, None, self._clock())

    async def _settle(
        self, account: Account, usage: Usage | None, most: Tokens, prices: PriceSettings | None
    ) -> None:
        """Replace the reserved cost with that of the tokens which the endpoint reports."""
        if usage:
            used = usage.or_else(Tokens(0, 0))
            difference = cost_of(usage.or_else(most), prices) - cost_of(most, prices)
            amounts = Amounts(0, used.prompt, used.cached, used.completion, difference)
            await asyncio.to_thread(self._correct, account, amounts)

    def _today(self) -> str:
        return day_of(self._clock(), self._settings().timezone)

    def _client_for(self, settings: LlmSettings) -> ChatClient:
        if not settings.configured:
            raise Denied("no model is set up; run `insight init`")
        if self._client is None or self._client.settings != settings:
            self._client = ChatClient(settings, self._http)
        return self._client

    def _reserve(self, settings: Settings, account: Account, cost: int) -> None:
        with self._store.write() as connection:
            lock_month(connection, account.month)
            for limit in _limits(connection, settings, account, cost):
                if not limit.allows(cost):
                    raise BudgetSpent(f"{limit.name} is spent")
            charge(connection, account, Amounts(requests=1, cost=cost))

    def _correct(self, account: Account, amounts: Amounts) -> None:
        with self._store.write() as connection:
            correct(connection, account, amounts)


def _limits(connection: Connection, settings: Settings, account: Account, cost: int) -> list[Limit]:
    spent = read_spent(connection, account, settings.owner, unshared=Purpose.LABEL.value)
    return list(limits(settings.budget, settings.owner, account, spent, cost))
