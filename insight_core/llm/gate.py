"""The gate: no request leaves before its unit, and the most that it can cost, are reserved."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from datetime import datetime
from typing import Self

from sqlalchemy import Connection

from insight_core.base.clock import Clock, day_of
from insight_core.base.errors import BudgetSpent, Denied, LlmError, OptionRefused, Unanswered
from insight_core.base.home import Home
from insight_core.base.settings import Settings
from insight_core.base.settings.llm import Endpoint, LlmSettings
from insight_core.db import Store
from insight_core.db.usage import Account, Amounts, charge, correct, lock_month, read_spent
from insight_core.llm.budget import Purpose
from insight_core.llm.client import ChatClient, Prompt, Tokens, Usage, connection_pool, output_limit
from insight_core.llm.costs import cost_of
from insight_core.llm.embedding import request_embeddings
from insight_core.llm.limits import Limit, Request
from insight_core.llm.outages import Served, note_request
from insight_core.llm.refusals import note_refusal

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
        self._client: ChatClient | None = None
        return self

    async def __aexit__(self, *_exception: object) -> None:
        await self._http.aclose()

    def requests_left(self, purpose: Purpose) -> int:
        """How many more it would let through today. Under a ceiling that is a forecast, by the usual size."""
        settings = self._settings()
        large = Tokens(
            _LARGE_PROMPT_BYTES, output_limit(settings.llm.endpoint(purpose), _LARGE_ANSWER_TOKENS)
        )
        most, usual = cost_of(large, purpose, settings), cost_of(_USUAL_TOKENS, purpose, settings)
        with self._store.read() as connection:
            limits = self._limits(connection, settings, Account(self._today(), purpose.value, ""), most)
        return min(
            1 + (limit.left - most.of(limit.unit)) // usual.of(limit.unit) if limit.allows(most) else 0
            for limit in limits
            if usual.of(limit.unit) or not limit.allows(most)
        )

    async def ask(self, purpose: Purpose, prompt: Prompt, group_id: str, user_id: str = "") -> str:
        """`group_id` is a chat id, and `user_id` the member who caused the request, if one did."""
        settings = self._settings()
        client = self._client_for(settings.llm.endpoint(purpose))
        account = Account(self._today(), purpose.value, group_id, user_id)
        most = client.most_tokens(prompt)
        try:
            async with self._reservation(settings, account, most), self._tracking_outage(client.settings):
                completion = await client.complete(prompt)
        except OptionRefused:
            return await self.ask(purpose, prompt, group_id, user_id)
        await self._settle(settings, account, most, completion.usage)  # an unusable answer is billed too
        return completion.text()

    async def embed(self, texts: Sequence[str], group_id: str, user_id: str = "") -> list[list[float]]:
        """One request to the embedder's endpoint, at the embedder's own price."""
        settings = self._settings()
        account = Account(self._today(), Purpose.EMBEDDING.value, group_id, user_id)
        most = Tokens(sum(len(text.encode(errors="replace")) for text in texts), 0)
        async with self._reservation(settings, account, most), self._tracking_outage(settings.embedder):
            answer = await request_embeddings(self._http, settings.embedder, texts)
        await self._settle(settings, account, most, answer.usage)
        return answer.vectors

    @asynccontextmanager
    async def _reservation(self, settings: Settings, account: Account, most: Tokens) -> AsyncIterator[None]:
        """The tokens and money are given back if the request surely was not billed."""
        reserved = cost_of(most, Purpose(account.purpose), settings)
        await asyncio.to_thread(self._reserve, settings, account, reserved)
        try:
            yield
        except LlmError as error:
            if not isinstance(error, Unanswered):
                await asyncio.to_thread(self._correct, account, Amounts(requests=1) - reserved)
            raise

    @asynccontextmanager
    async def _tracking_outage(self, endpoint: Served) -> AsyncIterator[None]:
        """The health rules learn of an outage from this."""
        try:
            yield
        except LlmError as error:
            await asyncio.to_thread(note_request, self._home, endpoint, error, self._clock())
            raise
        note_request(self._home, endpoint, None, self._clock())

    async def _settle(self, settings: Settings, account: Account, most: Tokens, usage: Usage | None) -> None:
        """Replace the reservation with what the endpoint reports."""
        if usage:
            purpose = Purpose(account.purpose)
            difference = cost_of(usage.or_else(most), purpose, settings) - cost_of(most, purpose, settings)
            await asyncio.to_thread(self._correct, account, difference)

    def _today(self) -> str:
        return day_of(self._clock(), self._settings().timezone)

    def _client_for(self, settings: Endpoint) -> ChatClient:
        if settings.base_url is None:
            raise Denied("no model is set up; run `insight init`")
        if self._client is None or self._client.settings != settings:
            self._client = ChatClient(settings, self._http)
        return self._client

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
