import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chat_runtime.turn.speech.finishing import finish
from insight_core.base.text import fold, squeeze
from insight_core.style.voice.documents import Voice
from insight_core.style.voice.habits import Habits, habits_of
from insight_core.style.voice.traits import Ending


def voice(stop=0.0, **habits):
    endings = dict.fromkeys(Ending, 0.0) | {Ending.STOP: stop, Ending.BARE: 1 - stop}
    return Voice(habits=Habits(**{"lines": 500, "length": 10, "bubbles": 1.4, "endings": endings, **habits}))


PLAIN, TAIWANESE, FORMAL = voice(), voice(traditional=1), voice(stop=0.9)


@pytest.mark.parametrize(
    ("group", "written", "sent"),
    [
        (PLAIN, "早点睡。", "早点睡"),
        (PLAIN, "好的。明天见！", "好的，明天见"),
        (PLAIN, "這個沒問題～", "这个没问题"),
        (PLAIN, "哈哈，我也想去呀！😊", "我也想去"),
        (PLAIN, "大佬，带带我 XDD", "带带我"),
        (PLAIN, "真的假的？！", "真的假的？"),
        (PLAIN, "sounds good haha", "sounds good"),
        (PLAIN, "that should work.", "that should work"),
        (PLAIN, "这个角色确实很强，不过没有专武就差点意思。", "这个角色确实很强\n不过没有专武就差点意思"),
        (PLAIN, "今天真的累坏了。你呢，下班了没有？", "今天真的累坏了\n你呢，下班了没有？"),
        (
            voice(bubbles=1),
            "这个角色确实很强，不过没有专武就差点意思",
            "这个角色确实很强，不过没有专武就差点意思",
        ),
        (TAIWANESE, "然后去台北理发。", "然後去台北理髮"),
        (TAIWANESE, "试试 `print('发现')` 吧", "試試 `print('发现')` 吧"),
        (voice(traditional=0.5), "这个沒問題", "这个沒問題"),
        (FORMAL, "我明天过去", "我明天过去。"),
    ],
)
def test_a_reply_is_brought_to_the_groups_habits(group, written, sent):
    assert "\n".join(finish([written], group, [], 3)) == sent


@pytest.mark.parametrize("group", [PLAIN, TAIWANESE, FORMAL])
@pytest.mark.parametrize(
    "line",
    [
        *(
            "哈哈哈哈",
            "😄",
            "。",
            "是啊",
            "我的天啊",
            "你不去啊",
            "去不去",
            "算了……",
            "答案是5！",
            "答案是233",
        ),
        *("中午吃🍜", "就用XD", "Adobe XD", "一起打 lol", "先 cd ..", "just use println!", "x = haha"),
        *("龍的簡體是龙吧", "時間がありません", "cat /tmp/发票.txt", "git commit -m '修复。'"),
    ],
)
def test_what_would_mean_something_else_is_left_alone(group, line):
    assert finish([line], group, [], 3) == [line]


def test_an_answer_about_spelling_keeps_its_script():
    assert finish(["是龍"], PLAIN, [], 3, asked="龙的繁体怎么写") == ["是龍"]


def test_an_overused_habit_comes_down_to_about_the_groups_rate():
    group, said = voice(stop=0.2, laughter=1 / 12), []
    for number in range(120):
        said += finish([f"哈哈，第{number}次了。"], group, said[-12:], 3)
    habits = habits_of(said)
    assert 1 / 12 <= habits.laughter <= 2 / 12
    assert habits.endings[Ending.STOP] == pytest.approx(0.2, abs=0.05)


_WORDS = [
    "这个不行",
    "明天開會",
    "为什么",
    "我没去",
    "it works",
    "3.14",
    "12：30",
    "1，000",
    "233",
    "-5",
    "7！",
]
_CODE = ["`a。发，b！`", '"发现。 XD"', "f(x, y)", "a_b.py"]
_MANNER = ["哈哈", " XD", "😊", "呀", "大佬", "。", "，", "！", "？", "?", "～", " ", "……"]
lines = (
    st.lists(st.sampled_from(_WORDS + _CODE + _MANNER), min_size=1, max_size=9).map("".join).map(str.strip)
)
voices = st.builds(
    voice,
    stop=st.sampled_from([0, 0.2, 0.9]),
    traditional=st.sampled_from([0, 1]),
    laughter=st.sampled_from([0, 0.1]),
    length=st.sampled_from([3, 20]),
    bubbles=st.sampled_from([1, 3]),
)


@settings(max_examples=150)
@given(st.lists(lines.filter(bool), min_size=1, max_size=2), voices, st.lists(lines, max_size=3))
def test_words_numbers_code_and_questions_survive(bubbles, group, recent):
    finished = finish(bubbles, group, recent, 3)
    before, after = "\n".join(bubbles), "\n".join(finished)

    def gist(text):
        return re.sub("哈|xd|呀|大佬", "", squeeze(fold(text)))

    assert len(bubbles) <= len(finished) <= 3
    assert all(finished)
    assert gist(after) == gist(before)
    number = r"-?\d+(?:[.，：]\d+)*！?"
    assert re.findall(number, after) == re.findall(number, before)
    assert list(map(after.count, _CODE)) == list(map(before.count, _CODE))
    assert re.findall("[?？]", after) == re.findall("[?？]", before)
    assert finished[-1].endswith(("?", "？")) or not bubbles[-1].endswith(("?", "？"))
