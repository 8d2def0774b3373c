from zoneinfo import ZoneInfo

import pytest

from insight_core.base.messages.model import Message, Speaker
from insight_core.base.settings.learning import ShapeSettings
from insight_core.style.documents import Spread
from insight_core.style.shape import build_shape


def said(at, user, text, **more):
    return Message(at + 1, str(at), at, user, user, text, **more)


def shape(*messages):
    return build_shape("1", "1", messages, ShapeSettings(), ZoneInfo("Asia/Shanghai"))


def test_a_turn_holds_consecutive_messages_and_their_lines():
    built = shape(
        said(0, "a", "一二\n三四"),
        said(5, "a", "五六"),
        said(6, "bot", "菜单" * 50, speaker=Speaker.OTHER_BOT),
        said(15, "b", "七八九十"),
        said(1000, "b", "好的"),
    )
    assert built.message_count == 4
    assert built.bubbles_per_turn == Spread(average=1.7, p50=1, p90=3)
    assert built.bubble_length == Spread(average=2.4, p50=2, p90=4)
    assert built.rhythm_distribution.multi == built.answer_ratio == 0.333
    assert built.answer_seconds.p50 == 10
    assert built.active_hours == [8]


def test_a_late_quote_is_an_answer():
    built = shape(said(0, "a", "在吗"), said(900, "b", "在", quoted_seq=1))
    assert (built.answer_ratio, built.answer_seconds.p50) == (0.5, 900)


def test_media_have_no_length():
    built = shape(said(0, "a", "[图片] [图片]"), said(1, "b", "[表情] 好看"))
    assert built.bubble_length == built.message_length == Spread(average=2, p50=2, p90=2)


@pytest.mark.parametrize(
    ("text", "limit"), [("好", 16), ("好" * 9, 21), ("好" * 9 + "\n" + "好" * 9, 30), ("好" * 99, 40)]
)
def test_reply_max_length(text, limit):
    assert shape(said(0, "a", text)).reply_max_length == limit


def test_a_silent_group_has_a_shape():
    assert (shape().message_count, shape().reply_max_length) == (0, 16)
