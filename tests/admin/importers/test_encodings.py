import pytest
from hypothesis import given
from hypothesis import strategies as st

from insight_core.admin.importers.items import BadLine
from insight_core.base.errors import InputError
from tests.admin.importers.exports import FORMATS, TALK, read
from tests.support.chat import START

SIMPLIFIED = ["今天好累啊", "早点休息吧", "明天见"]
TRADITIONAL = ["今天好累啊", "早點休息吧", "明天見"]


def rows(texts):
    return "user_id,time,plain_text\n" + "".join(f"1,{START + n},{text}\n" for n, text in enumerate(texts))


def texts_in(found):
    return [each.text for each in found if not isinstance(each, BadLine)]


@pytest.mark.parametrize(
    ("texts", "encoding"),
    [
        (["你好"], "gbk"),
        (["哈哈"], "gbk"),
        (["好", "在吗"], "gbk"),
        (["nothing but plain English here"] * 500 + ["小鱼来了"], "gbk"),
        (TRADITIONAL, "big5"),
        (["café"], "utf-8"),
        (["(>ω<)"], "utf-8"),
        (["你好"], "big5"),
        (["許功蓋也來了", "我們週六去爬山"], "cp950"),  # second bytes that are backslashes
    ],
)
def test_a_few_chinese_words_are_enough(saved, texts, encoding):
    assert texts_in(read(saved(rows(texts).encode(encoding)))) == texts


@pytest.mark.parametrize("name", FORMATS)
def test_big5_reads_in_every_format(saved, name):
    if name == "qq-text":  # its labels are in simplified characters
        text = f"2026-01-05 21:03:00 小魚(20001)\n{TRADITIONAL[1]}\n"
    else:
        text = FORMATS[name]([TALK[2]._replace(text=TRADITIONAL[1])]).replace("周末爬山", "週末爬山")
    assert read(saved(text.encode("big5"))) == read(saved(text))


@given(st.sampled_from([SIMPLIFIED, ["你好", "晚安", "吃饭了吗"], ["哈哈", "好的", "收到"]]), st.data())
def test_a_lost_byte_costs_its_row_or_stops_the_import(saved, texts, data):
    content = rows(texts).encode()
    lost = data.draw(st.sampled_from([at for at, byte in enumerate(content) if byte > 127]))
    path = saved(content[:lost] + content[lost + 1 :])
    try:
        found = read(path)
    except InputError as refusal:
        assert "--encoding" in str(refusal)
        found = read(path, encoding="utf-8")
    assert len(found) == 3
    assert len(set(texts_in(found)) & set(texts)) == len(texts_in(found)) == 2


@pytest.mark.parametrize(
    ("texts", "encoding"),
    [
        (["嗯", "嗯"], "gbk"),
        (["谢谢"], "gbk"),  # sound UTF-8 too
        (["为什么", "没什么"], "gbk"),
        (["學習"], "big5"),
        (["안녕하세요 반갑습니다", "오늘 뭐 하세요"], "euc-kr"),
        (["こんにちは、元気ですか", "また明日"], "shift-jis"),
        (["привет как дела", "до завтра"], "cp1251"),
        (["café", "it’s late"], "cp1252"),
    ],
)
def test_bytes_in_doubt_stop_the_import_until_the_encoding_is_named(saved, texts, encoding):
    path = saved(rows(texts).encode(encoding))
    with pytest.raises(InputError, match="--encoding"):
        read(path)
    assert texts_in(read(path, encoding=encoding)) == texts


def test_damaged_gbk_is_not_read_as_utf8_though_one_row_would_decode(saved):
    path = saved(rows(["谢谢", *SIMPLIFIED]).encode("gbk")[:-2] + b"\n")
    with pytest.raises(InputError, match="--encoding"):
        read(path)
    assert texts_in(read(path, encoding="gbk")) == ["谢谢", *SIMPLIFIED[:2]]


def test_the_import_says_which_encoding_it_used(insight, saved):
    gbk, plain = saved(rows(SIMPLIFIED).encode("gbk"), "a.csv"), saved(rows(["hi"]), "b.csv")
    assert [row["encoding"] for row in insight("import", gbk, plain, "--json").rows] == ["gb18030", "utf-8"]
    assert "3 already there, 0 bad (gbk)" in insight("import", gbk, "--encoding", "gbk").stdout


def test_the_option_is_checked_and_reaches_threads(insight, saved):
    path = saved(rows(["café", "it’s late"]).encode("cp1252"))
    assert "--encoding base64 is not known" in insight("import", path, "--encoding=base64", status=1).stderr
    assert len(insight("threads", path, "--encoding", "cp1252", "--json").rows) == 2
