"""This machine's clock, or one message's stamp, is wrong."""

import pytest

from chat_runtime.ingest.skew import Skew
from insight_core.admin.health.examining import examine
from insight_core.base.clock import DAY, HOUR
from tests.support.chat import START, raw_message, store
from tests.support.live import Live, numbered_replies
from tests.support.scripted_onebot import BOT, GROUP

NOW = 1_800_000_000


def skewed(start_live, clock, ahead):
    live = start_live(clock=clock)
    qq = live.connect()
    qq.now = lambda: clock() - ahead
    return live, qq


def warnings(live):
    return " ".join(live.http.get("/healthz").json()["warnings"])


@pytest.mark.parametrize("ahead", [130, HOUR, -130, -HOUR])
def test_it_answers_under_a_wrong_clock_but_never_a_backlog(start_live, clock, ahead):
    live, qq = skewed(start_live, clock, ahead)
    qq.heartbeat()
    qq.say("在吗", at=BOT)
    live.settle()
    assert f"{abs(ahead):,} s {'ahead of' if ahead > 0 else 'behind'} QQ's" in warnings(live)
    clock.now += 5
    qq.say("吃了吗", at=BOT)
    live.settle()
    assert live.texts() == ["在吗", "收到1", "吃了吗", "收到2"]
    for age in (HOUR, 600, 130):
        qq.say(f"{age}秒前的话", at=BOT, time=qq.now() - age)
    live.settle()
    assert len(qq.sent) == 2


@pytest.mark.parametrize("ahead", [130, HOUR])
def test_when_the_bridge_shares_the_wrong_clock_health_says_why_until_it_is_measured(
    start_live, clock, ahead
):
    live, qq = skewed(start_live, clock, ahead)
    qq.event("meta_event", meta_event_type="heartbeat", time=clock())
    qq.say("在吗", at=BOT)
    live.settle()
    assert (qq.sent, "clock is ahead" in warnings(live)) == ([], True)
    clock.now += 60
    qq.say("人呢", at=BOT)
    qq.wait_for_sends(1)


@pytest.mark.parametrize(
    ("heartbeats", "messages", "seconds"),
    [
        pytest.param([], [(0, 900 - age) for age in range(0, 700, 3)], 0, id="a backlog"),
        pytest.param([], [(at, 900 - 4 * at) for at in range(0, 180, 5)], 0, id="a slow backlog"),
        pytest.param([(0, 0), (600, 570), (600, 540)], [(0, 1), (600, 570), (600, 540)], 0, id="a stall"),
        pytest.param([(0, HOUR)], [(1, 0), (2, 1)], 0, id="only the bridge is wrong"),
        pytest.param([], [(0, -5 * HOUR), (1, 0), (2, -365 * DAY)], 0, id="single wrong stamps"),
        pytest.param([], [(0, -HOUR), (1, -3000)], -HOUR, id="behind, and then a backlog"),
        pytest.param([(0, 130)], [(0, 130), (9, 0), (40, 1), (70, 0)], 0, id="the clock is put right"),
    ],
)
def test_what_counts_as_a_wrong_clock(heartbeats, messages, seconds):
    """Each event is its arrival, and its lag."""
    skew = Skew()
    events = [(*each, skew.note_heartbeat) for each in heartbeats]
    events += [(*each, skew.note_message) for each in messages]
    for at, lag, note in sorted(events, key=lambda each: each[0]):
        note(NOW + at - lag, NOW + at)
    assert skew.seconds == seconds


@pytest.mark.parametrize(
    "stamp",
    [lambda now: now + 365 * DAY, lambda now: 0, lambda now: now * 1000],
    ids=["next year", "1970", "ms"],
)
def test_a_live_message_with_a_wrong_stamp_keeps_its_place(start_live, clock, stamp):
    live = start_live(clock=clock)
    qq, wrong = live.connect(), stamp(clock())
    for text, options in [("一", {}), *[("二", {"time": wrong, "message_id": 7})] * 2, ("三", {})]:
        qq.say(text, **options)
        live.settle()
        clock.now += 5
    assert live.texts() == ["一", "二", "三"]
    qq.recall(7)
    live.settle()
    assert live.texts() == ["一", "三"]


def test_such_a_message_is_known_again_after_a_restart(home, llm, clock):
    llm.script = numbered_replies()
    for _ in range(2):
        with Live(home, llm, clock=clock) as live:
            live.connect().say("在吗", at=BOT, time=5, message_id=7)
            live.settle()
            assert live.texts() == ["在吗", "收到1"]
        clock.now += 30


@pytest.mark.parametrize("ahead", [365 * DAY, 8 * HOUR])
def test_stored_rows_that_are_dated_ahead_push_no_chat_out_of_a_prompt(start_live, clock, ahead):
    live = start_live(clock=clock)
    store(
        live.workspace,
        [raw_message("来自未来", group=GROUP, at=clock() + ahead - START + n) for n in range(30)],
    )
    qq = live.connect()
    qq.say("周六去爬山")
    qq.say("去不去", at=BOT, user="30002")
    live.settle()
    (request,) = live.llm.requests
    assert ("周六去爬山" in request.text, "来自未来" in request.text) == (True, False)


def test_the_health_rules_hear_of_a_wrong_clock(start_live, clock):
    live, qq = skewed(start_live, clock, 130)
    qq.say("在吗", at=BOT)
    live.settle()
    report = examine(live.workspace, live.runtime.heartbeat.take())
    assert "connection:clock" in [problem.key for problem in report.problems]
