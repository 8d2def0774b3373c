import os
import subprocess
import sys
from contextlib import ExitStack

import pytest

from tests.support.scripted_llm import Response, completion

SPENDER = """
import asyncio, contextlib, dataclasses
from insight_core.base.errors import BudgetSpent
from insight_core.base.home import Home
from insight_core.llm import Gate, Prompt, Purpose
from insight_core.workspace import Workspace

async def spend(workspace):
    async with workspace.gate() as gate:
        print("ready", flush=True)
        group = input()
        with contextlib.suppress(BudgetSpent):
            while True:
                await gate.ask(Purpose.CHAT, Prompt("system", "user", 1), group, "9")

asyncio.run(spend(dataclasses.replace(Workspace.open(Home.from_environment()), clock=lambda: 1e9)))
"""


# With no usage in the answers, each request keeps its whole reservation, which is 1.
MONEY = '{"daily_money": 100, "prices": {"input": 0, "output": 1000000}}'
TOKENS = '{"daily_tokens": 7500}'  # and 75 tokens: 10 bytes, 64 for the template and 1 out


@pytest.mark.parametrize("budget", ['{"chat": 100}', MONEY, TOKENS], ids=["requests", "money", "tokens"])
def test_eight_processes_spend_exactly_the_budget(both_databases, llm, budget):
    llm.script = lambda _: Response(completion("ok").body | {"usage": None})
    limits = {"INSIGHT_BUDGET": budget, "INSIGHT_OWNER": "9", "INSIGHT_LLM__EXTRA_BODY": '{"max_tokens": 1}'}
    environment = os.environ | llm.environment | limits
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with ExitStack() as stack:
        racers = [
            stack.enter_context(subprocess.Popen([sys.executable, "-c", SPENDER], env=environment, **pipes))
            for _ in range(8)
        ]
        assert [racer.stdout.readline() for racer in racers] == ["ready\n"] * 8
        for group, racer in enumerate(racers):
            print(group, file=racer.stdin, flush=True)
        assert [racer.wait(120) for racer in racers] == [0] * 8
    assert len(llm.requests) == 100
