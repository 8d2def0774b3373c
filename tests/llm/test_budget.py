import asyncio

import pytest
from sqlalchemy import select

from insight_core.base.clock import DAY, HOUR
from insight_core.base.errors import BudgetSpent, Denied, LlmError, Unavailable, UnusableAnswer
from insight_core.base.settings import Settings
from insight_core.db.erasures import pseudonym
from insight_core.db.schema.llm import llm_usage
from insight_core.db.usage import forget_member_usage
from insight_core.llm import Prompt, Purpose, ask_live, json_object
from insight_core.llm.report import spending_on
from tests.support.scripted_llm import Response, completion
from tests.support.simulation import MIDNIGHT

PROMPT = Prompt("system", "user", 100)
# A request reserves 100 output tokens, which is 1 in money, and the scripted answer costs 0.2.
PRICES = {"input": 0, "output": 10_000}


def spent(workspace):
    with workspace.store.read() as connection:
        return spending_on(connection, workspace.today())


@pytest.fixture
def budgeted(open_workspace, llm):
    llm.script = lambda _: completion("ok")
    endpoint = llm.settings | {"extra_body": {"max_tokens": 100}}
    return lambda owner=None, **budget: open_workspace(llm=endpoint, owner=owner, budget=budget)


def through(workspace, call):
    async def run():
        async with workspace.gate() as gate:
            return await call(gate)

    return asyncio.run(run())


def ask(workspace, group="1", user=""):
    return through(workspace, lambda gate: gate.ask(Purpose.CHAT, PROMPT, group, user))


def drain(workspace, limit, group="1", user="", purpose=Purpose.CHAT):
    """How many requests pass before the named limit stops them."""

    async def spend(gate):
        for passed in range(50):
            try:
                await gate.ask(purpose, PROMPT, group, user)
            except BudgetSpent as error:
                assert limit in str(error)
                return passed
        return pytest.fail("no limit stopped the requests")

    return through(workspace, spend)


def test_shares_and_the_reserve_leave_something_for_others(both_databases, budgeted):
    workspace = budgeted(owner="9", chat=20)
    assert drain(workspace, "member's share", user="7") == 2
    assert drain(workspace, "member's share", group="bot/7", user="7") == 0
    assert drain(workspace, "group's share") == 8
    assert drain(workspace, "owner's reserve", group="2") == 9
    assert drain(workspace, "chat budget of 20", user="9") == 1


def test_a_share_is_never_zero_and_labels_take_none(budgeted):
    workspace = budgeted(owner="9", chat=1, label=4, memory=0)
    assert drain(workspace, "chat budget", user="7") == 1
    assert drain(workspace, "label budget", purpose=Purpose.LABEL) == 4
    assert drain(workspace, "memory budget", purpose=Purpose.MEMORY) == 0


def test_ceilings_bind_every_purpose_by_day_and_month(both_databases, budgeted, clock):
    workspace = budgeted(owner="9", prices=PRICES, daily_money=2, monthly_money=2.4)
    assert drain(workspace, "daily_money", user="9") == 6
    assert drain(workspace, "daily_money", purpose=Purpose.LABEL) == 0
    assert drain(workspace, "daily_money") == workspace.gate().requests_left(Purpose.LABEL) == 0
    clock.now += DAY
    assert drain(workspace, "monthly_money", user="9") == 2
    assert spent(workspace).month_money == 1.6
    clock.now += 31 * DAY
    assert ask(workspace) == "ok"


def test_one_member_cannot_spend_the_money(budgeted, clock):
    clock.now = MIDNIGHT + 20 * HOUR
    workspace = budgeted(prices=PRICES, monthly_money=450)
    assert drain(workspace, "member_share) of today's money", user="7") == 3
    assert ask(workspace, user="8") == "ok"


@pytest.mark.parametrize(
    ("response", "money"),
    [
        (completion(""), 0.2),
        (Response({"choices": []}), 1),
        (Response({"choices": [], "usage": {"prompt_tokens": 0, "completion_tokens": 0}}), 1),
        (Response(b"cut off"), 1),
        (Response({}, 429), 0),
        (Response({}, 401), 0),
    ],
)
def test_a_failure_costs_what_may_have_been_billed(budgeted, llm, response, money):
    workspace = budgeted(prices=PRICES)
    llm.script = lambda _: response
    with pytest.raises(LlmError):
        ask(workspace)
    assert spent(workspace).day_money == money


def test_cached_tokens_have_their_own_price(budgeted, llm):
    workspace = budgeted(prices={"input": 2, "cached": 0.5, "output": 8})
    usage = {"prompt_tokens": 100, "prompt_cache_hit_tokens": 60, "completion_tokens": 10}
    llm.script = lambda _: Response(completion("ok").body | {"usage": usage})
    ask(workspace)
    assert spent(workspace).day_money == (40 * 2 + 60 * 0.5 + 10 * 8) / 1e6


def test_a_ceiling_needs_prices():
    with pytest.raises(ValueError, match=r"needs budget\.prices"):
        Settings(budget={"daily_money": 0})


def test_a_member_forgotten_mid_request_stays_forgotten_and_paid_for(both_databases, budgeted, llm):
    workspace = budgeted(prices=PRICES)
    ask(workspace, user="777")
    ask(workspace, user="1777")

    def forget(_request):
        with workspace.store.write() as connection:
            forget_member_usage(connection, "777", workspace.today())
        return completion("ok")

    llm.script = forget
    ask(workspace, "bot/777", "777")
    with workspace.store.read() as connection:
        rows = {(row.group_id, row.user_id, row.requests) for row in connection.execute(select(llm_usage))}
    assert rows == {("1", pseudonym("777"), 1), ("1", "1777", 1), ("", pseudonym("777"), 1)}
    assert (spent(workspace).day_money, workspace.gate().requests_left(Purpose.CHAT)) == (
        0.6,
        997,
    )


def test_an_open_gate_follows_reloaded_settings(budgeted, llm):
    workspace = budgeted()

    async def reload_between_calls(gate):
        await gate.ask(Purpose.CHAT, PROMPT, "1")
        workspace.settings = Settings(llm=llm.settings | {"model": "newer"})
        await gate.ask(Purpose.CHAT, PROMPT, "1")
        workspace.settings = Settings()
        await gate.ask(Purpose.CHAT, PROMPT, "1")

    with pytest.raises(Denied, match="no model"):
        through(workspace, reload_between_calls)
    assert [request.body["model"] for request in llm.requests] == ["scripted", "newer"]


@pytest.mark.parametrize(
    ("response", "error", "attempts"),
    [
        (Response({}, 503), Unavailable, 2),
        (completion("no JSON"), UnusableAnswer, 2),
        (Response({}, 429, {"Retry-After": "60"}), Unavailable, 1),
        (Response({}, 401), Denied, 1),
    ],
)
def test_a_live_call_gives_up_soon(budgeted, llm, response, error, attempts):
    workspace = budgeted()
    llm.script = lambda _: response
    with pytest.raises(error):
        through(workspace, lambda gate: ask_live(gate, Purpose.CHAT, PROMPT, json_object, "1", "7"))
    assert len(llm.requests) == attempts
