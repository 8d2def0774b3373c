"""What goes wrong around a turn, and must cost no more than that turn."""

import threading
import time

import pytest

from insight_core.base.errors import StoreError
from tests.support.scripted_llm import Response, completion
from tests.support.scripted_onebot import BOT, USER, Answer, wait_until


def hold_first_answer(live):
    release, quick = threading.Event(), live.llm.script
    live.llm.script = lambda request: (release.wait(30), quick(request))[-1]
    return release


@pytest.mark.parametrize(
    "error", [{"message": "Content Exists Risk"}, {"code": "data_inspection_failed"}], ids=str
)
def test_a_message_that_the_provider_filters_does_not_silence_the_group(start_live, error):
    live = start_live()
    quick = live.llm.script
    live.llm.script = lambda each: Response({"error": error}, 400) if "敏感" in each.text else quick(each)
    qq = live.connect()
    qq.say("一句敏感的话", user="30002")
    qq.say("在吗", at=BOT)
    live.settle()
    qq.say("后来的闲聊", user="30002")
    qq.say("现在呢", at=BOT)
    live.settle()
    assert live.turns() == {"filtered": 1, "sent": 1}
    assert "后来的闲聊" in live.llm.requests[-1].user


def test_filtered_words_do_not_return_as_something_just_said(start_live):
    live = start_live()
    quick, refusal = live.llm.script, Response({"error": {"message": "Content Exists Risk"}}, 400)
    live.llm.script = lambda each: refusal if "敏感" in each.text else quick(each)
    qq = live.connect()
    for text in ("周末爬山的敏感路线", "周末爬山去吗"):
        qq.say(text, at=BOT)
        live.settle()
    assert live.turns() == {"filtered": 1, "sent": 1}


def test_a_call_that_waited_behind_a_failed_turn_is_answered(start_live, monkeypatch):
    live = start_live()
    release, record = hold_first_answer(live), live.runtime.deliveries.record

    async def fail_once(*_arguments):
        monkeypatch.setattr(live.runtime.deliveries, "record", record)
        raise StoreError("the database is locked")

    monkeypatch.setattr(live.runtime.deliveries, "record", fail_once)
    qq = live.connect()
    qq.say("第一问", at=BOT)
    wait_until(lambda: live.llm.requests)
    qq.say("第二问", at=BOT, user="30002")
    wait_until(lambda: "第二问" in live.texts())
    live.post("events", [])
    release.set()
    live.settle()
    assert live.turns() == {"error": 1, "sent": 1}


@pytest.mark.parametrize("change", ["muted", "listening"])
def test_what_changes_while_the_model_writes_still_holds_the_reply_back(start_live, change):
    live = start_live()
    release, qq = hold_first_answer(live), live.connect()
    qq.say("在吗", at=BOT)
    wait_until(lambda: live.llm.requests)
    if change == "muted":
        qq.mute(600, user=0)
        qq.say("之后")
        wait_until(lambda: "之后" in live.texts())
    else:
        live.configure(mode="listen")
    release.set()
    live.settle()
    assert (qq.sent, live.turns()) == ([], {"muted" if change == "muted" else "held_back": 1})


def test_a_call_recalled_within_the_burst_is_not_answered(start_live):
    live = start_live(turn={"burst_seconds": 2})
    qq = live.connect()
    qq.recall(qq.say("发错了", at=BOT, message_id=-2147482433))
    live.settle()
    assert (live.llm.requests, live.texts()) == ([], [])


@pytest.mark.parametrize("echo", ["message", "message_sent"])
def test_a_veto_recalls_nothing_from_an_account_that_only_listens(start_live, echo):
    live = start_live(mode="listen")
    qq = live.connect()
    typed = qq.say("号主自己打的字", user=BOT, post_type=echo)
    qq.say("不可以", quote=typed, role="admin")
    live.settle()
    assert qq.recalled == []


def test_a_veto_recalls_every_bubble_even_after_the_bot_was_told_to_listen(start_live):
    live = start_live()
    live.llm.script = lambda request: completion("第一句\n还有别的话")
    qq = live.connect()
    qq.say("在吗", at=BOT)
    live.settle()
    live.configure(mode="listen")
    qq.say("不可以", quote=qq.sent[1].message_id, role="admin")
    live.settle()
    assert sorted(qq.recalled) == sorted(each.message_id for each in qq.sent)


def test_a_timed_out_reply_can_be_quoted_through_its_echo(start_live):
    live = start_live()
    qq = live.connect()
    qq.answers = [Answer(retcode=1200, echo="message_sent")]
    qq.say("在吗", at=BOT)
    live.settle()
    qq.say("真的吗", quote=qq.sent[0].message_id)
    live.settle()
    assert live.texts() == ["在吗", "收到1", "真的吗", "收到2"]


@pytest.mark.parametrize("skew", [0, -1, 7, -7])
def test_a_reply_that_a_second_account_sees_is_stored_once(start_live, skew):
    now = int(time.time())
    live = start_live(clock=lambda: now)
    first, second = live.connect(), live.connect("10002")
    first.say("在吗", at=BOT)
    live.settle()
    second.say("收到1", user=BOT, time=now - skew)
    live.settle()
    assert (second.sent, live.texts()) == ([], ["在吗", "收到1"])


def test_the_same_reply_twice_is_two_messages_whichever_account_shows_it_first(start_live):
    now = int(time.time())
    live = start_live(clock=lambda: now)
    first, second = live.connect(), live.connect("10002")
    live.settle()
    seen = second.say("好，记住了。", user=BOT, time=now + 5)
    live.settle()
    for thing in ("我不吃香菜", "我养了一只猫"):
        first.say(f"记住{thing}", at=BOT)
        live.settle()
    second.say("好，记住了。", user=BOT, time=now + 5, message_id=seen)
    second.say("好，记住了。", user=BOT, time=now + 9)
    live.settle()
    assert (len(first.sent), live.texts().count("好，记住了。")) == (2, 2)


def test_ids_that_repeat_or_fall_lose_no_message(start_live):
    live = start_live()
    qq, now = live.connect(), int(time.time())
    for text, message_id, ago in [("一", 0, 9), ("二", 0, 6), ("三", 7, 3), ("四", -7, 3), ("五", 7, 0)]:
        qq.say(text, message_id=message_id, time=now - ago)
    qq.recall(7)
    wait_until(lambda: live.texts() == ["一", "二", "三", "四"])
    qq.say("这个呢", at=BOT, quote=404)
    assert qq.wait_for_sends(1)[0].text == "收到1"


def test_a_sidecars_ignored_account_is_not_remembered(start_live):
    live = start_live(other_bots=["555"])
    for user, remembered in (("555", False), (USER, True)):
        assert bool(live.context("记住我喜欢吃芒果", user=user)["direct_reply"]) is remembered
        assert bool(live.context("我喜欢吃芒果吗", user=user, route="recall")["items"]) is remembered
