from hypothesis import given
from hypothesis import strategies as st

from insight_core.base.text import terms


def test_terms_are_chinese_bigrams_and_other_words():
    assert terms("吃火锅[图片]吗 it's 2b_ok") == ["吃火", "火锅", "吗", "it's", "2b", "ok"]


@given(st.text(st.characters(codec="ascii")) | st.text("aZ1_' "))
def test_ascii_splits_alike_with_or_without_chinese_beside_it(text):
    assert terms(f"{text} 好") == [*terms(text), "好"]
