"""An auto-responder cannot keep the bot talking, and a person can."""

from itertools import cycle, islice

import pytest

from chat_runtime.ingest.auto_replies import AutoReplies, Wording
from tests.support.chat import TRIGGERS
from tests.support.scripted_onebot import BOT, GROUP, USER

AWAY = "您好，我现在有事不在，一会再和您联系。"


def answered(texts, seconds_apart=1):
    guard, verdicts = AutoReplies(), []
    for number, text in enumerate(texts):
        said = GROUP, USER, Wording.of(text), number * seconds_apart
        verdicts.append(not guard.is_automatic(*said))
        if verdicts[-1]:
            guard.note_answered(*said)
    return verdicts


@pytest.mark.parametrize("seconds_apart", [1, 600])
@pytest.mark.parametrize(
    ("texts", "replies"),
    [
        (["[自动回复]我现在不方便"], 0),
        (["【自動回覆】稍等", "[Auto-Reply] out of office"], 0),
        ([AWAY], 3),
        (["在忙"], 3),
        (["[图片]"], 6),
        ([f"{AWAY}（第{number}条，10:{number:02}）" for number in range(30)], 6),
        ([AWAY + ending for ending in ("谢谢", "抱歉啦", "请留言", "急事打电话", "么么", "见谅")], 6),
        ([AWAY, "主人正在开会，请稍后再试", "消息已收到，看到后马上回复"], 5),
        ([f"在忙{number}" for number in range(30)], 6),
        (["嗯", "哦"], 12),
    ],
)
def test_an_auto_responder_gets_a_few_replies(texts, replies, seconds_apart):
    assert answered(islice(cycle(texts), 30), seconds_apart) == [True] * replies + [False] * (30 - replies)


def test_people_repeat_themselves_too():
    chat = (
        "在吗 嗯 嗯 今天面试完了 哈哈哈 哈哈哈哈 嗯 好 对 嗯 自动回复怎么关 继续 继续 继续 50 75 62 68 65 好"
    )
    assert all(answered(chat.split()))
    assert all(answered(f"第{number}题的答案是什么呀" for number in range(50)))
    assert all(answered(["晚安"] * 30, 86_400))
    assert all(answered(["在吗"] * 30, 3600))
    assert all(answered(["继续"] * 5))
    assert all(answered(["[图片]"] * 5))
    assert answered([AWAY] * 5 + ["我回来了"])[-1]


@pytest.mark.parametrize(
    ("text", "where", "replies"),
    [("[自动回复]我现在不方便", {"group": None}, 0), (AWAY, {"group": None}, 3), (AWAY, {"at": BOT}, 3)],
)
def test_the_bot_stops_however_slow_the_loop(start_live, clock, text, where, replies):
    live = start_live(clock=clock, private={"mode": "reply"})
    qq = live.connect()
    for _ in range(6):
        clock.now += 400
        qq.say(text, **where)
        live.settle()
    assert len(qq.sent) == len(live.llm.requests) == replies
    qq.say("我回来了", **where)
    qq.wait_for_sends(replies + 1)


def test_a_long_private_chat_goes_on(start_live):
    live = start_live(owner=USER)
    qq = live.connect()
    for number, text in enumerate(TRIGGERS[::37], 1):
        qq.whisper(text)
        qq.wait_for_sends(number)


@pytest.mark.parametrize(
    ("text", "replies"), [("记住 我正在开车，稍后联系", 3), ("[自动回复] 记住 我不在", 0)]
)
def test_the_sidecar_stops_giving_direct_replies(start_live, text, replies):
    live, given = start_live(), 0
    for _ in range(6):
        turn = live.context(text, group=None)
        if turn["direct_reply"]:
            given += 1
            live.post("deliveries", {"turn_id": turn["turn_id"], "text": turn["direct_reply"]})
    assert (given, turn["automatic"]) == (replies, True)
    assert not live.context("我到了", group=None)["automatic"]
