import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from insight_core.base.messages.names import Roll, names_a_member, spoken_text
from insight_core.base.safety import Hazard, SafetyFilter
from insight_core.style.screening import Drop, screen

SAFETY = SafetyFilter(["赌博"])
NAMES = {"bob", "小明", "big al"}

UNUSABLE = {
    Drop.EMPTY: [""],
    Drop.MEDIA_ONLY: ["[图片]", "[表情] [媒体]"],
    Drop.COMMAND: ["/roll", "/x", "!help", "#查询", ".r 1d6", "Help", "签到", "菜單", "点歌 晴天"],
    Drop.BOT_TEXT: [
        "1. 签到 2. 抽卡 3. 商店",
        "欢迎小明加入本群",
        "请求超时，请稍后再试",
        "发送「接受」开始决斗",
        "TimeoutError: no answer",
        "Traceback (most recent call last)",
    ],
    Hazard.URL: ["see example.com"],
    Hazard.BLOCKED_WORD: ["来赌博"],
}


@pytest.mark.parametrize(("text", "reason"), [(t, r) for r, texts in UNUSABLE.items() for t in texts])
def test_either_side_drops_the_pair(text: str, reason: Drop | Hazard) -> None:
    assert screen("今天好累", text, SAFETY) is reason
    assert screen(text, "今天好累", SAFETY) is reason


def test_only_the_reply_has_a_length_limit() -> None:
    assert screen("嗯" * 200, "好" * 80, SAFETY) is None
    assert screen("嗯", "好" * 81, SAFETY) is Drop.TOO_LONG
    assert screen("嗯", "好" * 11, SAFETY, max_reply_length=10) is Drop.TOO_LONG


@pytest.mark.parametrize(("trigger", "reply"), [("好強", "好强！"), ("Hello", "hello!"), ("？", "?")])
def test_an_echo_is_dropped(trigger: str, reply: str) -> None:
    assert screen(trigger, reply, SAFETY) is Drop.ECHO


@pytest.mark.parametrize(
    "reply", ["666", "...真的吗", "？", "好看[表情]", "need help?", "/o/", "我忘了签到", ":)"]
)
def test_chat_is_kept(reply: str) -> None:
    assert screen("抽到了！", reply, SAFETY) is None


@pytest.mark.parametrize(
    ("text", "spoken"),
    [
        ("@member00012 thanks\na lot", "thanks a lot"),
        ("@a @b: hi", "hi"),
        ("Bob: try again", "try again"),
        ("well, try again", "well, try again"),
        ("@小明 吃了吗", "吃了吗"),
        ("@小明吃了吗", "吃了吗"),
        ("@Big Al nice", "nice"),
        ("@bob :+1:", ":+1:"),
        ("@eve :)", ":)"),
        ("bob :D", "bob :D"),
        ("@bobby nice", "nice"),
        ("thanks @a @b!", "thanks!"),
        ("吃了吗@小明", "吃了吗"),
        ("good point, bob", "good point"),
        ("ask @bob about it", "ask @bob about it"),
        ("bob@example", "bob@example"),
        ("@bob", ""),
    ],
)
def test_addressing_is_removed(text: str, spoken: str) -> None:
    assert spoken_text(text, NAMES) == spoken


@pytest.mark.parametrize(
    ("text", "named"),
    [("ask Bob first", True), ("问问小明吧", True), ("bobbing along", False), ("明天", False)],
)
def test_a_nickname_is_found_inside_a_text(text: str, named: bool) -> None:
    assert names_a_member(text, NAMES) is named
    assert Roll(NAMES).named_in(text) is named


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.text("@bo小明 :,\n!", max_size=30))
def test_spoken_text_is_one_trimmed_line(text: str) -> None:
    spoken = spoken_text(text, NAMES)
    assert spoken == spoken.strip()
    assert "\n" not in spoken
    assert len(spoken) <= len(text)
