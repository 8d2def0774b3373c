"""When the bot answers, and when it must not."""

import threading
import time

import pytest

from tests.support.scripted_llm import completion
from tests.support.scripted_onebot import BOT, GROUP, USER, Answer, wait_until


def test_connecting_sends_nothing_until_the_operator_says_so(start_live):
    live = start_live(mode="listen", groups={"2": {"mode": "off"}})
    qq = live.connect()
    qq.say("在吗", at=BOT)
    qq.say("在吗", at=BOT, group="2")
    qq.whisper("在吗")
    live.settle()
    assert (qq.sent, live.llm.requests) == ([], [])
    assert (live.texts(), live.texts("2"), live.texts(f"{BOT}/{USER}")) == (["在吗"], [], [])

    live.configure(mode="reply", owner=USER, persona={"rules": ["只说真话"]})
    qq.say("现在呢", at=BOT)
    qq.whisper("悄悄问")
    assert {(each.group, each.user) for each in qq.wait_for_sends(2)} == {(GROUP, None), (None, USER)}
    assert "只说真话" in live.llm.requests[0].system


def test_a_bad_settings_file_keeps_the_old_settings(start_live):
    live = start_live()
    live.configure(owner="1")
    live.home.settings_file.write_text("mdoe = 'off'")
    (warning,) = wait_until(lambda: live.http.get("/healthz").json()["warnings"])
    assert "mdoe" in warning
    assert live.workspace.settings.mode == "reply"


def test_each_way_of_waking(start_live):
    live = start_live(persona={"name": "小鉴", "aliases": ["Al"]})
    qq = live.connect()
    qq.say("also nothing", at="777")
    qq.say("引用不认识的消息", quote=-2147482433)
    live.settle()
    assert qq.sent == []
    qq.say("一", at=BOT)
    live.settle()
    for text, options in [("二", {"quote": qq.sent[0].message_id}), ("小鑒在吗", {}), ("hey AL!", {})]:
        qq.say(text, **options)
        live.settle()
    assert len(qq.sent) == 4


@pytest.mark.parametrize(
    "options", [{"user": "2854196310"}, {"user": "555"}, {"user": BOT}, {"time": 1_700_000_000}], ids=str
)
def test_bots_and_late_messages_are_stored_and_not_answered(start_live, options):
    live = start_live(other_bots=["555"])
    qq = live.connect()
    qq.say("在吗", at=BOT, **options)
    live.settle()
    assert (qq.sent, live.texts()) == ([], ["在吗"])


def test_a_burst_is_answered_once(start_live):
    live = start_live(turn={"burst_seconds": 0.5})
    qq = live.connect()
    qq.say("问个事", at=BOT)
    qq.say("周末去哪玩")
    live.settle()
    (request,) = live.llm.requests
    assert "周末去哪玩" in request.user.partition("【在对你说】")[2]


def test_a_hanging_model_gets_one_generation_and_delays_no_other_group(start_live):
    live, release = start_live(), threading.Event()
    quick = live.llm.script
    live.llm.script = lambda request: ("卡住" in request.user and release.wait(30), quick(request))[-1]
    qq = live.connect()
    qq.say("卡住", at=BOT)
    wait_until(lambda: live.llm.requests)
    for number in range(9):
        qq.say(f"卡住{number}", at=BOT, user=str(40000 + number))
    qq.say("别的群", at=BOT, group="2")
    assert [each.group for each in qq.wait_for_sends(1)] == ["2"]
    assert len(live.llm.requests) == 2
    release.set()
    live.settle()
    assert len(qq.sent) == 3


def test_a_bot_on_an_ordinary_account_is_cut_off_until_it_cools(start_live, clock):
    live = start_live(clock=clock)
    qq = live.connect()
    for number in range(12):
        qq.say(f"自动回复{number}", at=BOT)
        live.settle()
    assert len(qq.sent) == 6
    clock.now += 3600
    live.settle()
    assert len(qq.sent) == 6
    qq.say("还在吗", at=BOT)
    assert len(qq.wait_for_sends(7)) == 7


@pytest.mark.parametrize("echo", [None, "message", "message_sent"])
@pytest.mark.parametrize("echo_first", [False, True])
def test_a_reply_is_stored_once_and_its_echo_wakes_nothing(start_live, echo, echo_first):
    live = start_live()
    live.llm.script = lambda request: completion("小鉴在的")
    qq = live.connect()
    qq.now, qq.answer = lambda: time.time() - 3, Answer(echo=echo, echo_first=echo_first)
    qq.say("在吗", at=BOT)
    live.settle()
    live.settle()
    assert (len(qq.sent), live.texts()) == (1, ["在吗", "小鉴在的"])


def test_reconnecting_and_redelivering_gives_one_row_and_one_reply(start_live, clock):
    live, sent = start_live(clock=clock), []
    for _ in range(20):
        qq = live.connect()
        qq.say("在吗", at=BOT, message_id=-2147482433)
        live.settle()
        sent += qq.sent
    assert (len(sent), live.texts()) == (1, ["在吗", "收到1"])


def test_two_accounts_see_one_message_and_the_one_addressed_answers(both_databases, start_live, clock):
    live = start_live(clock=clock)
    first, second = live.connect(), live.connect("10002")
    first.say("在吗", at="10002")
    second.say("在吗", at="10002")
    live.settle()
    assert (len(first.sent), len(second.sent), live.texts()) == (0, 1, ["在吗", "收到1"])


def test_one_member_cannot_spend_what_others_need(start_live):
    live = start_live(budget={"chat": 20})
    qq = live.connect()
    for number in range(5):
        qq.say(f"问题{number}", at=BOT)
        live.settle()
    qq.say("轮到我了", at=BOT, user="30002")
    live.settle()
    assert live.turns() == {"sent": 3, "no_budget": 3}
