from dataclasses import replace

import pytest

from insight_core.base.messages.model import Message, Speaker
from insight_core.base.safety import Hazard, SafetyFilter
from insight_core.base.settings.learning import PairSettings
from insight_core.models.pairs import Candidate, PairKind
from insight_core.style.candidates import Novelty, PairFinder, Unpaired
from insight_core.style.local import LocalLabeller
from insight_core.threads import Link

TRIGGER = Message(1, "-5", 100, "a", "甲", "今天加班好累")
REPLY = Message(2, "9", 105, "b", "乙", "早点休息", quoted_seq=1)


def pair(trigger=TRIGGER, reply=REPLY, parent=1, confidence=1.0):
    finder = PairFinder(PairSettings(), SafetyFilter(()), lambda *_: 1.0, {1: trigger}, ())
    return finder.pair_for(reply, Link(parent_seq=parent, confidence=confidence))


def test_a_pair_names_its_messages():
    found = pair()
    assert (found.trigger_id, found.reply_id, found.quoted) == ("-5", "9", True)
    assert not pair(reply=replace(REPLY, quoted_seq=None)).quoted


def test_kinds_in_order_of_worth():
    found = [pair(), pair(replace(TRIGGER, user_id="b")), pair(replace(TRIGGER, speaker=Speaker.OWN_BOT))]
    assert [each.kind for each in found] == list(PairKind)
    assert found[0].score > found[1].score > found[2].score


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"reply": replace(REPLY, speaker=Speaker.OWN_BOT)}, Unpaired.NOT_HUMAN),
        ({"trigger": replace(TRIGGER, speaker=Speaker.OTHER_BOT)}, Unpaired.ANSWERS_OTHER_BOT),
        ({"parent": None}, Unpaired.OPENS_TOPIC),
        ({"confidence": 0.01}, Unpaired.UNSURE_LINK),
    ],
)
def test_no_pair_comes_with_a_reason(change, reason):
    assert pair(**change) is reason


@pytest.mark.parametrize("text", ["[图片]", "/help", "打 138 0013 8000", TRIGGER.text, "我们再想想办法" * 12])
def test_screened_replies_give_no_pair(text):
    assert not isinstance(pair(reply=replace(REPLY, text=text)), Candidate)


@pytest.mark.parametrize(
    ("written", "learned"),
    [
        ("辛苦了\n早点休息", "辛苦了 早点休息"),
        ("辛苦了\n骁龙888发热严重续航拉胯", "辛苦了"),
        ("如果是这样\n骁龙888发热严重续航拉胯", "如果是这样 骁龙888发热严重续航拉胯"),
        ("bob_: 早点休息", "早点休息"),
        ("确实，骁龙888发热严重续航拉胯", "确实"),
        ("是啊，太累了，璃枢那边还在催", "是啊，太累了"),
        ("真的假的？璃枢那边还在催", "真的假的？"),
        ("確實，早點休息", "確實，早點休息"),
        ("要是累了，就去璃枢那边躺着", "要是累了，就去璃枢那边躺着"),
        ("我们这里，璃枢那边还在催", "我们这里，璃枢那边还在催"),
        ("厉害啊，璃枢都比你这小丑强", "厉害啊，璃枢都比你这小丑强"),
        ("？璃枢那边还在催", "？璃枢那边还在催"),
    ],
)
def test_a_reply_is_its_opening_where_the_rest_is_detail(written, learned):
    finder = PairFinder(
        PairSettings(), SafetyFilter(()), LocalLabeller.shipped().reusability, {1: TRIGGER}, {"bob"}
    )
    assert finder.pair_for(replace(REPLY, text=written), Link(1, 1.0)).reply_text == learned


def test_an_opening_hides_neither_abuse_nor_a_doubtful_link():
    finder = PairFinder(
        PairSettings(), SafetyFilter(()), LocalLabeller.shipped().reusability, {1: TRIGGER}, ()
    )
    assert finder.pair_for(replace(REPLY, text="确实，璃枢那个傻逼还在催"), Link(1, 1.0)) is Hazard.ABUSE
    guessed = replace(REPLY, text="确实，璃枢那边还在催", quoted_seq=None)
    assert finder.pair_for(guessed, Link(1, 0.4)).reply_text == guessed.text


def test_a_guessed_link_counts_for_less_where_people_quote():
    def confidence(quoted_seq):
        chat = {seq: replace(TRIGGER, seq=seq, quoted_seq=quoted_seq) for seq in range(1, 200)}
        finder = PairFinder(PairSettings(), SafetyFilter(()), lambda *_: 1.0, chat, ())
        return finder.pair_for(replace(REPLY, quoted_seq=None), Link(1, 0.8)).confidence

    assert confidence(None) == 0.8 > confidence(1)


def test_wording_that_the_group_already_has_ranks_lower():
    known, new = pair(), pair(reply=replace(REPLY, text="辛苦了"))
    scores = {each.reply_text: each.score for each in Novelty([known]).rank([known, new])}
    assert scores["辛苦了"] > scores["早点休息"]
