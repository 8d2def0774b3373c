import asyncio

import pytest

from insight_core.admin.health.examining import examine, examine_home
from insight_core.admin.health.heartbeats import RuntimeHeartbeat, beat, excuse_daemon, expect_heartbeats
from insight_core.base.clock import DAY, HOUR
from insight_core.base.errors import LlmError
from insight_core.base.settings import Settings
from insight_core.base.settings.alerts import Rule
from insight_core.db import breakers
from insight_core.db.progress import update_progress
from insight_core.db.usage import Account, Amounts, charge
from insight_core.llm.probe import probe
from tests.support.chat import START, group, raw_message, store, sweep
from tests.support.postgres import free_port
from tests.support.scripted_llm import Response, completion
from tests.support.scripted_onebot import BOT, wait_until


def keys(workspace, heartbeat=None):
    return [each.key for each in examine(workspace, heartbeat).problems]


def test_only_a_message_that_waits_makes_a_sweep_stale(both_databases, open_workspace, clock):
    workspace, clock.now = open_workspace(), START
    store(workspace, [raw_message("早", group=name) for name in "12"], live=True)
    sweep(workspace)
    clock.now += 30 * DAY
    assert keys(workspace) == []

    store(workspace, [raw_message("旧事", group="2", at=5)])
    store(workspace, [raw_message("回来了", at=30 * DAY)], live=True)
    clock.now += 12 * HOUR
    assert keys(workspace) == []
    clock.now += 2 * HOUR
    (stale,) = examine(workspace).problems
    assert (stale.key, stale.detail[-11:]) == ("sweep:stale", "in group 1.")
    sweep(workspace)
    assert keys(workspace) == []

    chat = group(workspace)
    with workspace.store.write() as connection:
        update_progress(connection, chat.id, failure="KeyError")
    assert keys(workspace) == ["sweep:failed"]


def test_silence_counts_only_after_live_messages(both_databases, open_workspace, clock):
    workspace = open_workspace({"stale_sweep_hours": 10_000})
    store(workspace, [raw_message("旧事")])
    assert keys(workspace, RuntimeHeartbeat(at=clock.now)) == []
    store(workspace, [raw_message("早", at=1)], live=True)
    assert keys(workspace, RuntimeHeartbeat(at=clock.now)) == ["connection:silence"]
    store(workspace, [raw_message("早", group="2", at=30 * DAY - HOUR)], live=True)
    assert keys(workspace, RuntimeHeartbeat(at=clock.now)) == []


def test_an_account_is_missed_even_after_a_restart(start_live, clock, home):
    live = start_live(clock=clock)
    qq = live.connect()
    assert keys(live.workspace, live.runtime.heartbeat.take()) == []
    qq.close()
    wait_until(lambda: not live.runtime.accounts.is_connected(BOT))
    beat(home, live.runtime.heartbeat.take())
    assert keys(live.workspace) == [f"connection:{BOT}"]

    live = start_live(clock=clock)
    assert "not connected since the start" in live.http.get("/").text
    clock.now += 8 * DAY
    assert keys(live.workspace, live.runtime.heartbeat.take()) == []


def test_a_runtime_or_daemon_is_missed_once_it_is_expected(open_workspace, clock, home):
    workspace = open_workspace()
    assert keys(workspace) == []
    expect_heartbeats(home, clock.now)
    assert [(each.key, each.is_failure) for each in examine(workspace).problems] == [("runtime", False)]
    beat(home, RuntimeHeartbeat(at=clock.now))
    assert keys(workspace) == []
    clock.now += HOUR
    report = examine(workspace)
    assert [(each.key, each.is_failure) for each in report.problems] == [("runtime", True), ("daemon", False)]
    assert report.unjudged == {Rule.CONNECTION}
    excuse_daemon(home)
    assert keys(workspace) == ["runtime"]


@pytest.mark.parametrize(("status", "failures"), [(503, 3), (401, 1)])
def test_an_outage_is_learned_from_requests_sent_anyway(open_workspace, llm, status, failures):
    workspace = open_workspace(llm=llm.settings)
    llm.script = lambda request: Response({"error": "今天好累 sk-test-key"}, status)
    for _ in range(failures):
        assert keys(workspace) == []
        with pytest.raises(LlmError):
            asyncio.run(probe(workspace.gate(), workspace.settings.owner))
    (outage,) = examine(workspace).problems
    assert outage.key == "endpoint:llm"
    assert f"HTTP {status}" in outage.detail
    assert "sk-test" not in str(outage)
    assert len(llm.requests) == failures
    assert keys(open_workspace(llm=llm.settings | {"api_key": "another"})) == []

    llm.script = lambda request: completion("pong")
    asyncio.run(probe(workspace.gate(), workspace.settings.owner))
    assert keys(workspace) == []


def test_caps_in_requests_and_money(both_databases, open_workspace, clock):
    prices = {"input": 1, "output": 1}
    workspace = open_workspace(
        budget={"chat": 10, "label": 0, "prices": prices, "daily_money": 1, "monthly_money": 1}
    )

    def spend(**amounts):
        with workspace.store.write() as connection:
            charge(connection, Account(workspace.today(), "chat", "1"), Amounts(**amounts))
        return keys(workspace)

    assert spend(requests=7, cost=799_999) == []
    assert spend(requests=1) == ["cap:chat"]
    assert spend(cost=1) == ["cap:daily_money", "cap:monthly_money", "cap:chat"]
    clock.now += DAY
    assert keys(workspace) == ["cap:monthly_money"]


def test_a_filling_disk_and_tripped_breakers(open_workspace, clock):
    workspace = open_workspace({"min_free_gb": 1e9})
    store(workspace, [raw_message("早")])
    chat = group(workspace)
    with workspace.store.write() as connection:
        breakers.add_breakers(connection, chat.id)
        for breaker in breakers.all_breakers(connection):
            breakers.trip(connection, breaker, "worse", clock.now)
    found = {each.key: each.advice for each in examine(workspace).problems}
    assert list(found) == ["disk:data", "breaker:fleet", "breaker:1"]
    assert "`insight resume --group 1`" in found["breaker:1"]


def test_an_unreachable_database_leaves_its_rules_unjudged(home):
    url = f"postgresql://insight:db-secret@127.0.0.1:{free_port()}/insight"
    report = examine_home(home, Settings(database_url=url, alerts={"min_free_gb": 0}))
    assert [each.key for each in report.problems] == ["database"]
    assert "db-secret" not in str(report)
    assert {Rule.SWEEP, Rule.CAP, Rule.BREAKER} < report.unjudged
