from hypothesis import given
from hypothesis import strategies as st

from insight_core.base.text import chinese_runs, stable_hash, stable_hashes, terms, tokens, words


def test_terms_are_chinese_bigrams_and_other_words():
    assert terms("吃火锅[图片]吗 it's 2b_ok") == ["吃火", "火锅", "吗", "it's", "2b", "ok"]


@given(st.text(st.characters(codec="ascii")) | st.text("aZ1_' "))
def test_ascii_splits_alike_with_or_without_chinese_beside_it(text):
    assert terms(f"{text} 好") == [*terms(text), "好"]


def test_words_and_chinese_runs_part_a_text_between_them():
    text = "café 吃火锅吗it's 2b_ok, 好"
    assert words(text) == ["café", "it's", "2b", "ok"]
    assert chinese_runs(text) == ["吃火锅吗", "好"]


def test_tokens_are_those_that_the_shipped_tables_were_built_from():
    text = "k40 node.js, 好的 :)"
    assert tokens(text) == ["k", "40", "node", ".", "js", ",", "好", "的", ":)"]
    assert tokens(text, for_phrases=True) == ["k40", "node.js", "", "好", "的", ""]
    assert stable_hash("123456789") == 0xCBF43926  # the check value of CRC-32


@given(st.lists(st.text(st.characters())))
def test_terms_hash_alike_alone_or_together(found):
    assert list(stable_hashes(found)) == [stable_hash(term) for term in found]
