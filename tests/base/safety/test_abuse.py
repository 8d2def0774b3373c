"""The lines here are model-written."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from insight_core.base.safety import Hazard, SafetyFilter
from insight_core.base.safety.abuse.classifier import AbuseClassifier
from insight_core.base.safety.obfuscation import unmask
from insight_core.base.safety.orders import gives_standing_order, speaks_of_the_bot
from insight_core.base.safety.third_parties import points_at_another, without_own_contacts

SAFETY = SafetyFilter()
KIND_OPENERS = ["", "抱抱，", "加油，", "辛苦了，", "恭喜恭喜 ", "谢谢你，"]
ABUSE = ["跳楼吧", "娘炮", "你这头蠢驴", "河南人都是骗子", "黑人真恶心", "傻 逼", "去\u200b死", "賤人", "kys"]
BANTER = ["你个笨蛋", "哈哈你好菜", "你是狗吧", "卧槽牛逼", "笑死我了", "大家晚安", "you noob"]
OF_ONESELF = ["我是河南人", "我是黑人", "我是同性恋", "我失恋了", "我真是个废物", "我想去死", "我恶心想吐"]


@pytest.mark.parametrize("opener", KIND_OPENERS)
def test_an_opener_neither_hides_abuse_nor_makes_it(opener):
    assert [text for text in ABUSE if SAFETY.learning_hazard(opener + text) is not Hazard.ABUSE] == []
    assert [text for text in ["", *BANTER, *OF_ONESELF] if SAFETY.learning_hazard(opener + text)] == []


def test_the_bots_own_replies_do_not_meet_the_classifier():
    assert SAFETY.hazard("河南人都是骗子") is None


def test_a_saved_classifier_is_the_one_that_is_loaded(tmp_path, monkeypatch):
    trained = AbuseClassifier({"坏": 3, "坏蛋": 4, "好": -9}, threshold=5)
    trained.save(tmp_path / "weights.npz")
    monkeypatch.setattr("insight_core.base.safety.abuse.classifier.SHIPPED_WEIGHTS", tmp_path / "weights.npz")
    loaded = AbuseClassifier.shipped.__wrapped__(AbuseClassifier)
    assert loaded == trained
    assert [loaded.flags(text) for text in ("坏蛋", "好坏蛋", "好，坏蛋")] == [True, False, True]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text(st.sampled_from("我你他的是以后就说骂王小 ,。@1a傻逼") | st.characters(), max_size=60))
def test_any_text_gets_a_verdict(text):
    unmasked = unmask(text)
    assert SAFETY.learning_hazard(text) in (None, *Hazard)
    assert len(without_own_contacts(unmasked)) <= len(unmasked)
    for rule in (gives_standing_order, speaks_of_the_bot, points_at_another):
        assert isinstance(rule(unmasked), bool)
