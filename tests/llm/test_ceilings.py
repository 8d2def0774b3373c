"""The default ceiling, the room kept for replies, and what health says. The model bills what it is sent."""

import asyncio
from contextlib import suppress
from itertools import count

import pytest

from insight_core.admin.health.examining import examine
from insight_core.base.clock import DAY, HOUR
from insight_core.base.errors import BudgetSpent
from insight_core.base.settings import Settings
from insight_core.llm import Prompt, Purpose
from insight_core.llm.budget import ceilings
from tests.llm.test_budget import spent, through
from tests.support.scripted_llm import Response, completion
from tests.support.simulation import MIDNIGHT

PRICES = {"input": 1, "output": 1}
PROMPT = Prompt("system", "字" * 300, 100)
BACKGROUND = [Purpose.LABEL, Purpose.MEMORY, Purpose.LEXICON, Purpose.DECISION]
# Each is 100,000 tokens for a day.
CEILINGS = [
    {"daily_tokens": 100_000},
    {"daily_money": 0.1, "prices": PRICES},
    {"monthly_money": 3, "prices": PRICES},
]


def tokens_of(request):
    """A token for each character, and the whole output limit."""
    return sum(len(each["content"]) for each in request.body["messages"]), request.body["max_tokens"]


def billed(request, answer=None):
    usage = dict(zip(("prompt_tokens", "completion_tokens"), tokens_of(request), strict=True))
    return Response((answer or completion("好")).body | {"usage": usage})


def tokens_billed(llm):
    return sum(sum(tokens_of(request)) for request in llm.requests)


@pytest.fixture
def budgeted(open_workspace, llm, clock):
    llm.script, clock.now = billed, MIDNIGHT
    return lambda **budget: open_workspace(llm=llm.settings, budget=budget, alerts={"min_free_gb": 0})


def flood(workspace, purposes, groups=None):
    """How many requests of each pass. Unless `groups` is given, each comes from a new one."""

    async def spend(gate):
        passed = dict.fromkeys(purposes, 0)
        for purpose in purposes:
            with suppress(BudgetSpent):
                for number in count():
                    await gate.ask(purpose, PROMPT, groups or f"{purpose}{number}")
                    passed[purpose] += 1
        return list(passed.values())

    return through(workspace, spend)


def refusals(workspace):
    return {each.key: each for each in examine(workspace).problems if each.key.startswith("cap:replies")}


@pytest.mark.parametrize(
    ("budget", "in_force"),
    [
        ({}, ["3,000,000 tokens"]),
        ({"prices": PRICES, "chat": 5}, ["3,000,000 tokens"]),
        ({"prices": {"input": 0, "output": 0}, "daily_money": 3}, ["3", "3,000,000 tokens"]),
        ({"prices": PRICES, "monthly_money": 50}, ["50"]),
        ({"daily_tokens": 0}, ["0 tokens"]),
        ({"prices": PRICES, "daily_money": 3, "daily_tokens": 10**7}, ["3", "10,000,000 tokens"]),
    ],
)
def test_the_default_gives_way_only_to_a_ceiling_that_can_bind(budget, in_force):
    assert [each.size for each in ceilings(Settings(budget=budget).budget)] == in_force


@pytest.mark.parametrize("budget", CEILINGS)
def test_background_work_takes_at_most_half_and_each_kind_gets_some(budgeted, llm, clock, budget):
    workspace = budgeted(**budget)
    labels, memories, _, decisions = flood(workspace, BACKGROUND)
    assert min(labels, memories, decisions) > 0
    assert 40_000 < tokens_billed(llm) <= 50_000
    assert [workspace.gate().requests_left(each) for each in BACKGROUND] == [0] * 4
    assert refusals(workspace) == {}
    assert flood(workspace, [Purpose.CHAT], "2") >= [8]
    clock.now += 20 * HOUR
    assert flood(workspace, BACKGROUND) == [0] * 4
    assert flood(workspace, [Purpose.CHAT], "1") >= [5]


def test_a_groups_own_background_work_takes_nothing_from_its_replies(budgeted, clock):
    workspace = budgeted(daily_tokens=100_000, group_share=0.2)
    undisturbed = flood(workspace, [Purpose.CHAT], "1")
    clock.now += DAY
    flood(workspace, BACKGROUND, "1")
    assert flood(workspace, [Purpose.CHAT], "1") == undisturbed


def test_background_work_leaves_the_replies_of_the_months_other_days(budgeted, clock, llm):
    workspace = budgeted(monthly_money=0.3, prices=PRICES)
    for day in range(9):  # to the end of the month
        clock.now = MIDNIGHT + day * DAY
        if day == 0:
            through(workspace, lambda gate: gate.ask(Purpose.CHAT, Prompt("", "a" * 250_000, 1), ""))
        flood(workspace, BACKGROUND)
        assert through(workspace, lambda gate: gate.ask(Purpose.CHAT, PROMPT, "1")) == "好"
    assert tokens_billed(llm) <= 300_000


def test_calls_at_once_do_not_overshoot(budgeted, llm, clock):
    workspace, clock.now = budgeted(daily_tokens=20_000), MIDNIGHT + 20 * HOUR

    def at_once(gate):
        calls = (gate.ask(Purpose.CHAT, PROMPT, str(group)) for group in range(30))
        return asyncio.gather(*calls, return_exceptions=True)

    assert {type(each) for each in through(workspace, at_once)} == {str, BudgetSpent}
    assert spent(workspace).day_tokens == tokens_billed(llm) <= 20_000


def test_embeddings_count_and_are_stopped(open_workspace, llm):
    llm.script = lambda _: Response({"data": [{"embedding": [1]}], "usage": {"prompt_tokens": 400}})
    embedder = {"base_url": llm.base_url, "model": "e"}
    workspace = open_workspace(embedder=embedder, budget={"daily_tokens": 2000, "group_share": 1})
    with pytest.raises(BudgetSpent, match="daily_tokens"):
        for _ in range(5):
            through(workspace, lambda gate: gate.embed(["a" * 400], "1"))
    assert spent(workspace).day_tokens == 800


@pytest.mark.parametrize(
    ("budget", "setting", "hours"),
    [
        ({"daily_tokens": 20_000}, "daily_tokens", 18),
        ({"daily_money": 0.001, "prices": PRICES}, "daily_money", 24),  # too little for one reply
        ({"monthly_money": 0.01, "prices": PRICES}, "monthly_money", 9 * 24),
        ({"chat": 2}, "chat", 24),
    ],
)
def test_health_names_what_stopped_the_bot_until_it_is_over(budgeted, clock, budget, setting, hours):
    workspace = budgeted(**budget)
    flood(workspace, [Purpose.CHAT])
    clock.now += hours * HOUR - 1
    (problem,) = refusals(workspace).values()
    assert problem.is_failure
    assert f"Raise budget.{setting}" in problem.advice
    assert refusals(budgeted(daily_tokens=10**7)) == {}
    clock.now = MIDNIGHT + hours * HOUR
    assert refusals(workspace) == {}


def test_a_groups_share_is_reported_and_a_members_is_not(budgeted):
    workspace = budgeted(daily_tokens=50_000)
    with pytest.raises(BudgetSpent, match="member_share"):
        for _ in range(3):
            through(workspace, lambda gate: gate.ask(Purpose.CHAT, PROMPT, "1", "7"))
    assert refusals(workspace) == {}
    flood(workspace, [Purpose.CHAT], "1")
    assert list(refusals(workspace)) == ["cap:replies:group_share"]
