import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from insight_core.style.voice.habits import Habits, distance, gaps, habits_of
from insight_core.style.voice.traits import Ending, Habit, line_traits

messages = st.lists(st.text("好嗎这啊哈。！?~ XDok233😄\n", max_size=12), max_size=8)


@pytest.mark.parametrize(
    ("line", "habit", "forms"),
    [
        ("好耶！😄", Habit.ENDING, ["exclamation"]),
        ("就这样。。。", Habit.ENDING, ["ellipsis"]),
        ("好喔 XDDD", Habit.LAUGHTER, ["", "XD"]),
        ("好喔 XDDD", Habit.ENGLISH, []),
        ("好喔 XDDD", Habit.PARTICLES, ["", "喔"]),
        ("吧台的草莓12330元", Habit.PARTICLES, []),
        ("吧台的草莓12330元", Habit.LAUGHTER, []),
        ("大佬这个bug咋修 orz", Habit.ADDRESS, ["", "大佬"]),
        ("大佬这个bug咋修 orz", Habit.EMOJI, ["", "orz"]),
        ("大佬这个bug咋修 orz", Habit.ENGLISH, [""]),
        ("台北的後台", Habit.SCRIPT, []),
        ("台北的後台壞了", Habit.SCRIPT, ["traditional"]),
        ("后台坏了没", Habit.SCRIPT, ["simplified"]),
        ("時間がありません", Habit.SCRIPT, []),
    ],
)
def test_what_a_line_shows(line, habit, forms):
    assert [trait.form for trait in line_traits(line) if trait.habit is habit] == forms


def test_habits_are_shares_of_the_lines_that_hold_words():
    habits = habits_of(["好啊\n這樣。[表情]", "[图片]", "@bob 哈哈 https://example.com/a", "ok"])
    assert (habits.lines, habits.bubbles, habits.traditional) == (4, 1.333, 1)
    assert (habits.particles, habits.laughter, habits.english, habits.endings[Ending.STOP]) == (0.25,) * 4


def test_the_distance_is_the_plain_mean_of_nine_gaps():
    people, model = habits_of(["好啊", "不行"]), habits_of(["這很好。", "那不好。"])
    apart = {Habit.LENGTH: 0.5, Habit.SCRIPT: 1, Habit.ENDING: 1, Habit.PARTICLES: 0.5}
    assert gaps(people, model) == dict.fromkeys(Habit, 0) | apart
    assert distance(people, model) == pytest.approx(3 / 9)
    assert habits_of([]) == Habits()


@settings(max_examples=60, derandomize=True, deadline=None)
@given(messages, messages)
def test_the_distance_is_symmetric_bounded_and_blind_to_the_amount_of_chat(some, others):
    one, other = habits_of(some), habits_of(others)
    assert 0 <= distance(one, other) == distance(other, one) <= 1
    assert distance(one, habits_of(some * 4)) == 0
