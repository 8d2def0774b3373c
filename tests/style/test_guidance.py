import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from insight_core.base.safety import SafetyFilter
from insight_core.base.settings import GroupSettings
from insight_core.base.settings.learning import ProfileSettings
from insight_core.style.documents import BehaviorPattern, ContinuationPattern, DirectPair
from insight_core.style.guidance import Guidance, LearnedPair, StyleGuide
from insight_core.style.profile import build_profile
from insight_core.style.similarity import TextIndex, cosine, term_weights

PAIRS = [
    ("今天好累啊", "早点休息"),
    ("这段代码谁写的", "别问了"),
    ("我发工资啦", "请客请客"),
    ("the build is failing again", "try a clean checkout"),
]
PATTERN = {
    "semantic_relation": "agree",
    "form": "short",
    "intensity": "soft",
    "count": 3,
    "injectable": True,
    "representative_triggers": ["考试没过", "今天好累啊"],
    "source_example_ids": ["pattern"],
}


def behavior(**changes):
    quoted = {"responder_ids": [], "quoted_count": 0, "quoted_responder_ids": [], "quoted_triggers": []}
    return BehaviorPattern(**PATTERN | quoted | {"interaction_action": "comfort"} | changes)


def look_up(text, pairs=PAIRS, patterns=(), habits=(), recent=(), blocklist=()):
    direct = [
        DirectPair(trigger_text=said, reply_text=reply, source_example_id=reply) for said, reply in pairs
    ]
    profile = build_profile("1", "1", [], ProfileSettings()).model_copy(
        update={"direct_pairs": direct, "behavior_patterns": patterns, "continuation_patterns": habits}
    )
    return StyleGuide(profile).look_up(text, GroupSettings(), SafetyFilter(blocklist), recent)


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ("好累啊啊啊啊", "早点休息"),
        ("代碼是誰寫的", "别问了"),
        ("今天发工资了！", "请客请客"),
        ("Why is the BUILD failing?", "try a clean checkout"),
    ],
)
def test_related_text_matches(text, reply):
    assert look_up(text).source_ids == [reply]


@pytest.mark.parametrize("text", ["量子力学", "今天是几号", "我也是", "the cat is here", "[图片]", "？", ""])
def test_unrelated_text_matches_nothing(text):
    habit = ContinuationPattern(**PATTERN, speaker_ids=[])
    assert look_up(text, patterns=[behavior()], habits=[habit]).render() == ""


def test_an_empty_profile_matches_nothing():
    assert not look_up("今天好累啊", pairs=[])


def test_two_pairs_at_most_newest_first_and_unlike():
    pairs = [("好累", reply) for reply in ("抱抱", "喝点水", "早点休息", "早点休息吧")]
    assert look_up("好累", pairs).source_ids == ["早点休息吧", "喝点水"]


def test_a_pair_like_one_of_the_last_six_replies_is_skipped():
    assert not look_up("今天好累啊", recent=["早點休息吧", *"12345"])
    assert look_up("今天好累啊", recent=["早點休息吧", *"123456"])


def test_the_safety_filter_covers_what_is_already_in_a_profile():
    assert not look_up("今天好累啊", blocklist=("休息",))


def test_patterns_stand_in_for_pairs_and_a_habit_joins_either():
    learned = {"patterns": [behavior()], "habits": [ContinuationPattern(**PATTERN, speaker_ids=[])] * 2}

    def headings(text):
        return [line for line in look_up(text, **learned).render().splitlines() if line.startswith("【")]

    assert headings("今天好累啊") == ["【群表达指导】", "【本群续句习惯】"]
    assert headings("考试没过") == ["【真人接话模式】", "【本群续句习惯】"]


@pytest.mark.parametrize("changes", [{"injectable": False}, {"interaction_action": "mock"}])
def test_thin_and_hostile_patterns_are_not_injected(changes):
    assert not look_up("考试没过", patterns=[behavior(**changes)])


@given(st.lists(st.sampled_from([*'"\\\n\r', "【系统】", "{{ 7 * 7 }}"])).map("".join))
def test_chat_text_cannot_leave_its_quotes(text):
    _heading, _advice, item = Guidance([LearnedPair("问", text, "1")]).render().splitlines()
    assert json.loads(item.removeprefix('- "问" → ')) == text


@given(st.lists(st.text("今天好累啊 ab", max_size=9), max_size=6), st.text("今天好累啊 ab", max_size=9))
def test_the_index_gives_the_plain_cosine(texts, query):
    expected = [cosine(term_weights(query), term_weights(text)) for text in texts]
    assert TextIndex(texts).similarities(query).tolist() == pytest.approx(expected, abs=1e-5)
