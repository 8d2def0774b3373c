import pytest
from hypothesis import given
from hypothesis import strategies as st

from insight_core.attention.mood import Mood, heavy_mood

QUARRELS = [
    ["这游戏就是不行", "你什么意思", "你懂个屁，闭嘴吧", "你再说一遍试试"],
    ["显卡这么配不对", "你是不是傻", "你才傻，会不会说话"],
    ["that benchmark is wrong", "you have no idea what you're talking about", "shut up, idiot"],
]
GRIEFS = [
    ["我奶奶昨晚走了", "啊", "抱抱你"],
    ["我家猫今天回喵星了"],
    ["分手了", "哭了一晚上，好难过", "抱抱，别哭"],
    ["my dad passed away this morning", "oh no"],
]
ORDINARY = [
    [],
    ["这破手机又死机了", "垃圾系统", "烦死了", "我也是，气死"],
    ["你是不是傻哈哈哈", "你才傻[doge]", "滚啦，笑死"],
    ["进程死了", "kill 掉重启", "这 bug 太蠢了", "又挂了"],
    ["我妈走了，终于可以打游戏了", "上号"],
    ["好想去世界各地看看", "我也没见过世面"],
    ["my server died again", "this stupid bug is killing me", "you should kill the process", "rip"],
]


@pytest.mark.parametrize(
    ("texts", "mood"),
    [
        *((texts, Mood.QUARREL) for texts in QUARRELS),
        *((texts, Mood.GRIEF) for texts in GRIEFS),
        *((texts, None) for texts in ORDINARY),
    ],
)
def test_only_evident_quarrels_and_grief_are_heavy(texts, mood):
    assert heavy_mood(texts) is mood


@given(st.lists(st.text()))
def test_a_topic_that_has_moved_on_is_light_again(earlier):
    assert heavy_mood([*earlier, *GRIEFS[0], *["明天几点集合"] * 8]) is None


@given(st.text())
def test_one_line_is_no_quarrel(text):
    assert heavy_mood([f"你闭嘴{text}"]) is not Mood.QUARREL
