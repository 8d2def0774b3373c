"""The phrases are model-written."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from insight_core.experiment.rebukes import Rebuke, rebuke_in

CASES = {
    Rebuke.OF_A_BOT: [
        "人工智障",
        "什么破机器人",
        "小鉴闭嘴",
        "@小鉴 别回了",
        "机器人，闭嘴",
        "Bad bot!",
        "shut up bot",
    ],
    Rebuke.OF_AN_ANSWER: [
        "别回",
        "別回了！",
        "别回了别回了",
        "答非所问",
        "你这完全是答非所问啊",
        "@10001 谁问你了",
        "That\u2019s not what I asked.",
        "please stop replying",
    ],
    Rebuke.OF_ANYONE: ["闭嘴吧你", "能不能别说话了", "STFU", "that makes no sense"],
    Rebuke.NONE: [
        "",
        "别回家太晚",
        "别回头",
        "老板总是答非所问",
        "没有答非所问",
        "滚筒洗衣机",
        "谢谢小鉴",
        "not a bad bot",
        "my boss told me to shut up",
        "don't reply to that email",
    ],
}


@pytest.mark.parametrize(("text", "kind"), [(text, kind) for kind, texts in CASES.items() for text in texts])
def test_a_rebuke_fills_its_clause(text, kind):
    assert rebuke_in(text, ("小鉴",)) is kind


@given(st.text(alphabet="今天好吃吗你别回 ,abc", max_size=40))
def test_other_clauses_do_not_hide_a_rebuke(text):
    assert rebuke_in(f"{text}。答非所问") >= Rebuke.OF_AN_ANSWER
