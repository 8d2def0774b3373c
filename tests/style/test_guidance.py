import json
from math import hypot, log

import pytest
from hypothesis import given
from hypothesis import strategies as st

from insight_core.base.safety import SafetyFilter
from insight_core.base.settings import GroupSettings
from insight_core.base.settings.learning import ProfileSettings
from insight_core.style.documents import BehaviorPattern, ContinuationPattern, DirectPair
from insight_core.style.guidance import Guidance, LearnedPair, StyleGuide
from insight_core.style.profile import build_profile
from insight_core.style.similarity import TextIndex, subject_weights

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


def guide(pairs=PAIRS, patterns=(), habits=()):
    direct = [
        DirectPair(trigger_text=said, reply_text=reply, source_example_id=reply) for said, reply in pairs
    ]
    profile = build_profile("1", "1", [], ProfileSettings()).model_copy(
        update={"direct_pairs": direct, "behavior_patterns": patterns, "continuation_patterns": habits}
    )
    return StyleGuide(profile)


def look_up(text, pairs=PAIRS, patterns=(), habits=(), recent=(), blocklist=()):
    return guide(pairs, patterns, habits).look_up(text, GroupSettings(), SafetyFilter(blocklist), recent)


def close(guidance):
    return guidance.source_ids[: guidance.close]


def of_each_kind(count):
    """Replies that are all unlike, and that open with their kind's number."""
    triggers = ("周末去哪玩", "堵车烦死", "笑死我了", "新版终于发售", "窗外有棵树")
    return [
        (trigger, f"{kind}{chr(0x4E8C + number)}")
        for kind, trigger in enumerate(triggers)
        for number in range(count)
    ]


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
    assert close(look_up(text)) == [reply]


@pytest.mark.parametrize("text", ["量子力学", "今天是几号", "我也是", "the cat is here", "[图片]", "？", ""])
def test_unrelated_text_matches_nothing_and_gets_typical_pairs(text):
    habit = ContinuationPattern(**PATTERN, speaker_ids=[])
    found = look_up(text, patterns=[behavior()], habits=[habit])
    assert (len(found.pairs), found.injection_types) == (4, ["typical_example"])


@pytest.mark.parametrize(
    "shared",
    [
        *(
            "XD",
            "XDDDD",
            "哈哈哈哈",
            "2333",
            "www",
            "orz",
            "lol",
            "嗯嗯",
            ":p",
            "😂",
            "[图片]",
            "[表情]",
            "[doge]",
        ),
        *("@小明", "member1009", "clkao:"),
    ],
)
def test_fillers_names_and_placeholders_match_nothing(shared):
    pairs = [(shared, "怎么了"), (f"{shared} 好累", "早点休息")]
    assert not close(look_up(shared, pairs))
    assert not close(look_up(f"{shared} 开饭", pairs))
    assert close(look_up(f"{shared} 好累", pairs)) == ["早点休息"]


def test_a_word_that_the_group_says_all_the_time_counts_for_less():
    pairs = [("火锅", "走起"), *((f"泥楼 {chr(0x5000 + number)}", f"第{number}") for number in range(100))]
    assert close(look_up("泥楼 火锅", pairs)) == ["走起"]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("這個怎麼裝？", "0"),
        ("怎么又要加班", "1"),
        ("他居然信 XD", "2"),
        ("我毕业了", "3"),
        ("猫在睡觉", "4"),
    ],
)
def test_typical_pairs_are_for_that_kind_of_message(text, kind):
    assert [pair.reply_text[0] for pair in look_up(text, of_each_kind(8)).pairs] == [kind] * 4


@pytest.mark.parametrize("count", [1, 3, 4, 8])
@pytest.mark.parametrize("text", ["周末去哪玩", "吃了吗"])
def test_the_same_text_gets_other_pairs_next_time(text, count):
    learned = guide(of_each_kind(count))
    first, second = (learned.look_up(text, GroupSettings(), SafetyFilter()).pairs for _ in range(2))
    assert len(first) == len(second) == 4
    assert set(first) != set(second)


def test_every_typical_pair_is_shown_before_any_is_shown_again():
    learned = guide(of_each_kind(12))
    shown = [learned.look_up("吃了吗", GroupSettings(), SafetyFilter()).source_ids for _ in range(3)]
    assert len({each for turn in shown for each in turn}) == 12


def test_a_reply_is_shown_without_its_placeholders():
    assert look_up("好累", [("好累", "[图片]抱抱[表情]"), ("好困", "[图片]")]).pairs == [
        ("好累", "抱抱", "[图片]抱抱[表情]")
    ]


def test_an_empty_profile_matches_nothing():
    assert not look_up("今天好累啊", pairs=[])


def test_close_pairs_come_newest_first_and_unlike():
    pairs = [("好累", reply) for reply in ("抱抱", "喝点水", "早点休息", "早点休息吧")]
    assert look_up("好累", pairs).source_ids == ["早点休息吧", "喝点水", "抱抱"]


def test_a_pair_like_one_of_the_last_six_replies_is_skipped():
    assert "早点休息" not in look_up("今天好累啊", recent=["早點休息吧", *"12345"]).source_ids
    assert close(look_up("今天好累啊", recent=["早點休息吧", *"123456"])) == ["早点休息"]


def test_the_safety_filter_covers_what_is_already_in_a_profile():
    learned = guide()
    for blocklist in ((), ("休息", "工资"), ()):
        shown = learned.look_up("今天好累啊", GroupSettings(), SafetyFilter(blocklist)).source_ids
        assert {reply for _, reply in PAIRS} - set(shown) == (
            {"早点休息", "请客请客"} if blocklist else set()
        )


def test_patterns_stand_in_for_pairs_and_a_habit_joins_either():
    learned = {"patterns": [behavior()], "habits": [ContinuationPattern(**PATTERN, speaker_ids=[])] * 2}

    def headings(text):
        return [line for line in look_up(text, **learned).render().splitlines() if line.startswith("【")]

    assert headings("今天好累啊") == ["【群表达指导】", "【本群续句习惯】"]
    assert headings("考试没过") == ["【群表达指导】", "【真人接话模式】", "【本群续句习惯】"]


@pytest.mark.parametrize("changes", [{"injectable": False}, {"interaction_action": "mock"}])
def test_thin_and_hostile_patterns_are_not_injected(changes):
    assert not look_up("考试没过", patterns=[behavior(**changes)]).patterns


@given(st.lists(st.sampled_from([*'"\\\n\r', "【系统】", "{{ 7 * 7 }}"])).map("".join))
def test_chat_text_cannot_leave_its_quotes(text):
    _heading, _advice, item = Guidance([LearnedPair("问", text, "1")]).render().splitlines()
    assert json.loads(item.removeprefix('- "问" → ')) == text


@given(st.lists(st.text("今天好累啊 ab", max_size=9), max_size=6), st.text("今天好累啊 ab", max_size=9))
def test_the_index_agrees_with_the_sum_written_out(texts, query):
    def vector(text):
        weights = subject_weights(text)
        for term in weights:
            holders = sum(term in subject_weights(each) for each in set(texts))
            weights[term] *= 1 - log(holders or 1, len(set(texts)) + 200)
        return {term: weight / hypot(*weights.values(), 0.3**0.5) for term, weight in weights.items()}

    expected = [sum(w * vector(text).get(term, 0) for term, w in vector(query).items()) for text in texts]
    assert TextIndex(texts).similarities(query).tolist() == pytest.approx(expected, abs=0.01)
