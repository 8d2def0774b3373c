"""The lines are model-written."""

import pytest

from chat_runtime.turn.speech.borrowing import Borrowing

EXAMPLES = [
    *("周末去哪了", "我上周去台北出差了"),
    *("这键盘多少钱", "花了399"),
    *("挂科了", "补考肯定能过"),
    *("睡了", "晚安"),
    *("这番不错", "确实"),
    *("感觉要黄", "我也这么觉得"),
    *("用什么部署", "用 kubeadm 啊 XD"),
    *("坏了", "开个 issue 吧"),
    *("the build is failing", "try a clean checkout and build again"),
]


@pytest.mark.parametrize(
    "reply",
    [
        *("补考肯定能过", "補考肯定能過啦！", "没事，补考肯定能过的", "我上周去台北出差了"),
        *("我刚从台北回来", "大概399吧", "试试 kubeadm", "Try a clean checkout and build again."),
    ],
)
def test_a_whole_line_or_a_fact_is_a_copy(reply):
    assert Borrowing(EXAMPLES, ["在吗"]).found_in(reply)


@pytest.mark.parametrize(
    "reply",
    [
        "晚安",
        "确实",
        "确实，晚安啦",
        "我也这么觉得",
        "肯定没问题 XD",
        "上周挺忙的",
        "先发 issue",
        "花了500",
        "",
        "😂",
    ],
)
def test_a_stock_phrase_or_a_manner_is_none(reply):
    assert not Borrowing(EXAMPLES, ["在吗"]).found_in(reply)


def test_what_the_chat_has_said_may_be_said():
    borrowing = Borrowing(EXAMPLES, ["台北下雨吗", "399 贵不贵", "补考肯定能过吗"])
    assert not any(map(borrowing.found_in, ["台北天天下", "399 还行", "补考肯定能过"]))
