import pytest

from insight_core.base.clock import DAY
from insight_core.base.settings.memory import MemorySettings
from insight_core.db.memories import read_memories
from insight_core.db.scope import Operator
from insight_core.memory.events import correct, remember, restore
from insight_core.memory.fading import Certainty, certainty, is_living
from insight_core.memory.statements import restates
from insight_core.models.memories import Memory, Place, Scope

SETTINGS = MemorySettings()


def event(text, day=0, **changes):
    fields = {"place": Place("10001", Scope.GROUP, "1"), "subject": "7", "author": "7", "topic": "口味"}
    return Memory(text=text, time=day * DAY, **fields | changes)


@pytest.fixture
def connection(both_databases, open_workspace):
    with open_workspace().store.write() as opened:
        yield opened


def believed(connection, *events):
    for each in events:
        remember(connection, each, SETTINGS)
    return {memory.text for memory in read_memories(connection, Operator()) if memory.closed_at is None}


@pytest.mark.parametrize(("affect", "last_day"), [(0, 44), (1, 134), (-2, 224)])
def test_feeling_slows_fading(affect, last_day):
    memory = event("x", affect=affect)
    assert is_living(memory, last_day * DAY, SETTINGS)
    assert not is_living(memory, (last_day + 1) * DAY, SETTINGS)
    assert is_living(event("x", pinned=True), 9999 * DAY, SETTINGS)


def test_certainty_needs_the_original_words_and_youth():
    assert [certainty(event("x", detail="x"), day * DAY, SETTINGS) for day in (7, 8, 31)] == list(Certainty)
    assert certainty(event("x"), 0, SETTINGS) is Certainty.ROUGH


@pytest.mark.parametrize(
    ("new", "old", "same"),
    [
        ("我特别喜欢吃火锅", "我喜欢吃火锅", True),
        ("我喜歡吃火鍋啊", "我喜欢吃火锅", True),
        ("I really like green tea", "i like green tea", True),
        ("我不喜欢吃火锅", "我喜欢吃火锅", False),
        ("我最喜欢狗", "我最喜欢猫", False),
        ("会议在3点开始", "会议在13点开始", False),
        ("I don't like green tea", "I like green tea", False),
        ("I live in Paris", "I live in Berlin", False),
    ],
)
def test_restating(new, old, same):
    assert restates(new, old, 0.5) is same


def test_a_restatement_merges_and_restarts_the_decay(connection):
    assert believed(connection, event("喜欢吃火锅"), event("很喜欢吃火锅", 5)) == {"很喜欢吃火锅"}
    assert [memory.time for memory in read_memories(connection, Operator())] == [5 * DAY]


@pytest.mark.parametrize("order", [1, -1])
def test_the_later_statement_wins_whichever_arrives_first(connection, order):
    assert believed(connection, *[event("喜欢猫"), event("喜欢狗", 2)][::order]) == {"喜欢狗"}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (event("喜欢猫"), event("很喜欢猫", 70)),
        (event("喜欢猫", topic=""), event("喜欢狗", 1, topic="")),
        (event("喜欢猫", pinned=True), event("喜欢狗", 1)),
        (event("喜欢猫"), event("喜欢狗", 1, author="8")),
        (event("喜欢猫"), event("喜欢狗", 1, subject="8", author="8")),
        (event("喜欢猫"), event("喜欢狗", 1, place=Place("10001", Scope.PRIVATE, "7"))),
    ],
    ids=["far apart", "no topic", "pinned", "hearsay", "another person", "another place"],
)
def test_these_stand_side_by_side(connection, old, new):
    assert believed(connection, old, new) == {old.text, new.text}


def test_without_a_topic_only_equal_text_at_the_same_time_merges(connection):
    believed(connection, event("下雨", topic=""), event("下雨", topic=""), event("下雨", 1, topic=""))
    assert len(read_memories(connection, Operator())) == 2


def test_a_correction_reaches_an_old_pinned_event_and_can_be_undone(connection):
    old = remember(connection, event("喜欢猫", pinned=True), SETTINGS)
    new = remember(connection, event("喜欢狗", 70), SETTINGS, correction=True)
    assert believed(connection) == {"喜欢狗"}
    correct(connection, new.id, "喜欢兔子", 71 * DAY)
    assert believed(connection) == {"喜欢兔子"}
    restore(connection, old.id, 72 * DAY)
    assert believed(connection) == {"喜欢猫"}
