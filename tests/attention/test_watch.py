import pytest
from hypothesis import given
from hypothesis import strategies as st

from insight_core.attention.interest import affinities, keyword_digest
from insight_core.attention.watch import Silence, Watch
from insight_core.base.messages.model import Message
from insight_core.base.settings import GroupSettings
from insight_core.threads import Link

SETTINGS = GroupSettings(persona={"interests": ["火锅", "Go"]})
LIMITS = SETTINGS.attention


class Talk:
    def __init__(self, trending=()):
        self.watch, self.seq, self.trending = Watch(), 0, trending

    def say(self, text="嗯", parent=None, user=None):
        self.seq += 1
        message = Message(self.seq, "", self.seq, user or f"user{self.seq}", "", text, quoted_seq=parent)
        self.watch.observe(message, Link(parent, 1), self.trending, SETTINGS)
        return self.seq

    def thread(self, count, text="嗯", parent=None, user=None):
        for _ in range(count):
            parent = self.say(text, parent, user)
        return parent

    def choose(self):
        return self.watch.choose(self.seq, self.trending, LIMITS)

    @property
    def topics(self):
        return [topic.id for topic in self.watch.board.active]


def test_a_fourth_topic_evicts_the_least_active_and_a_tie_the_older():
    talk = Talk()
    talk.thread(2)
    talk.say(), talk.say(), talk.say()
    assert talk.topics == [1, 4, 5]
    talk.say(parent=3)
    assert talk.topics == [1, 5, 3]


@pytest.mark.parametrize(("elsewhere", "alive"), [(17, True), (18, False)])
def test_a_topic_ends_after_18_messages_elsewhere(elsewhere, alive):
    talk = Talk()
    talk.thread(3)
    talk.thread(elsewhere)
    talk.say(parent=3)
    assert (1 in talk.topics) is alive


def test_only_a_long_lively_topic_with_a_keyword_is_worth_a_call():
    talk = Talk()
    last = talk.thread(11, "吃火鍋")
    assert talk.choose() is None
    talk.say(parent=last)
    assert talk.choose().silence is None
    for text, user in (("going good", None), ("吃火锅", "alone")):
        talk = Talk()
        last = talk.thread(12, text, user=user)
        assert talk.choose().silence is Silence.NO_INTEREST
        talk.say(parent=last, user=user)
        assert talk.choose() is None


def test_the_factors_of_interest():
    def interest(text, *, spoke=None, reactions=()):
        talk = Talk(trending=["发版"])
        last = talk.thread(12, text)
        talk.watch.affinity = affinities([([keyword_digest(text)], each) for each in reactions], LIMITS)
        if spoke is not None:
            talk.watch.decided(talk.watch.board.topic_of(last), -999, LIMITS, spoke=spoke)
        return talk.choose().scores["interest"] / 12

    assert [
        interest("火锅"),
        interest("发版"),
        interest("火锅", spoke=False),
        interest("火锅", spoke=True),
    ] == pytest.approx([1, 3, 0.8, 1.5])
    assert [interest("火锅", reactions=[each]) for each in ("follow_up", "negative")] == pytest.approx(
        [1.1, 0.7]
    )


def test_cooldown_and_the_hourly_cap():
    for earlier in ([0], range(-3000, -2994)):
        talk = Talk()
        talk.watch.spoke_at.extend(earlier)
        talk.thread(12, "火锅")
        assert talk.choose().silence is Silence.COOLING


@given(
    st.lists(
        st.tuples(st.sampled_from(["火锅", "嗯"]), st.integers(0, 4), st.sampled_from("abcde")), max_size=400
    )
)
def test_topics_and_calls_stay_bounded_whatever_is_said(said):
    talk, calls = Talk(), 0
    for text, back, user in said:
        talk.say(text, talk.seq + 1 - back if 0 < back <= talk.seq else None, user)
        assert len(talk.topics) <= 3
        if (choice := talk.choose()) and choice.silence is None:
            talk.watch.looked(choice.topic, talk.seq, paid=True)
            calls += 1
    assert calls <= 1 + LIMITS.max_borrowed_calls + len(said) * LIMITS.calls_per_1000 / 1000
