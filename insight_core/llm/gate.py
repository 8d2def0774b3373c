"""The gate: no request leaves before its unit of the day's budget is reserved."""

import asyncio
from enum import StrEnum
from typing import Self

from insight_core.errors import BudgetSpent, OptionRefused
from insight_core.llm.client import ChatClient, Prompt, Usage
from insight_core.store.usage import Account, charge, lock_day, requests_made
from insight_core.workspace import Workspace


class Purpose(StrEnum):
    """Each has a daily cap of the same name under `[budget]`."""

    LABEL = "label"


def requests_left(workspace: Workspace, purpose: Purpose) -> int:
    with workspace.store.read() as connection:
        made = requests_made(connection, workspace.today(), purpose)
    return max(0, _cap(workspace, purpose) - made)


class Gate:
    """Use it as an async context manager, within one event loop."""

    def __init__(self, workspace: Workspace) -> None:
        self.settings = workspace.settings.llm
        self._workspace = workspace

    async def __aenter__(self) -> Self:
        self._client = ChatClient(self.settings)
        return self

    async def __aexit__(self, *_exception: object) -> None:
        await self._client.aclose()

    async def ask(self, purpose: Purpose, prompt: Prompt, group_id: str) -> str:
        account = Account(self._workspace.today(), purpose.value, group_id)
        await asyncio.to_thread(self._reserve, purpose, account)
        try:
            completion = await self._client.complete(prompt)
        except OptionRefused:
            return await self.ask(purpose, prompt, group_id)
        if completion.usage:  # an empty or unusable answer is billed too
            await asyncio.to_thread(self._record, account, completion.usage)
        return completion.text()

    def _reserve(self, purpose: Purpose, account: Account) -> None:
        cap = _cap(self._workspace, purpose)
        with self._workspace.store.write() as connection:
            lock_day(connection, account.day)
            if requests_made(connection, account.day, purpose) >= cap:
                raise BudgetSpent(f"today's {purpose} budget of {cap} requests is spent")
            charge(connection, account, requests=1)

    def _record(self, account: Account, usage: Usage) -> None:
        with self._workspace.store.write() as connection:
            charge(connection, account, **{name: tokens or 0 for name, tokens in usage})


def _cap(workspace: Workspace, purpose: Purpose) -> int:
    return int(getattr(workspace.settings.budget, purpose))
