"""The layers' write rules when news comes late or twice, and what of them reaches a prompt."""

from dataclasses import replace

import pytest

from insight_core.base.safety import SafetyFilter
from insight_core.base.settings.memory import MemorySettings
from insight_core.db.memories import sources_of
from insight_core.db.scope import Viewer
from insight_core.memory.layers import add_fact, add_skill, adjust_relation, read_layers, render_memory
from insight_core.memory.layers.reading import Layers
from insight_core.models.memories import Layer, Memory, SourceMessage
from tests.support.chat import BOT

VIEWER = Viewer.in_chat(BOT, "1", "2")


@pytest.fixture
def connection(both_databases, open_workspace):
    with open_workspace().store.write() as opened:
        yield opened


def said(text, time, author="2", **fields):
    return Memory(place=VIEWER.place, subject="2", author=author, text=text, time=time, **fields)


def lives_in(connection, city, time, **fields):
    add_fact(connection, said(city, time, topic="住在", **fields), single=True)


def shown(connection, layer, text="", now=100):
    return [
        each.text for each in getattr(read_layers(connection, VIEWER, text, now, MemorySettings()), layer)
    ]


def test_an_expired_fact_holds_again_once_it_is_repeated(connection):
    lives_in(connection, "南京", 1, attributes={"until": 10})
    assert shown(connection, "facts") == []
    lives_in(connection, "南京", 20)
    assert shown(connection, "facts") == ["南京"]


def test_imported_history_does_not_close_a_fact_that_was_confirmed_since(connection):
    for city, time in (("南京", 1), ("南京", 30), ("合肥", 20)):
        lives_in(connection, city, time)
    assert shown(connection, "facts") == ["南京"]


def test_hearsay_is_not_shown_against_a_persons_own_words(connection):
    lives_in(connection, "南京", 1)
    lives_in(connection, "火星", 2, author="9")
    assert shown(connection, "facts") == ["南京"]


def test_an_old_apology_does_not_mend_a_later_grievance(connection):
    adjust_relation(connection, said("骂了我", 20))
    adjust_relation(connection, said("", 10), mended=True)
    assert shown(connection, "grievances") == ["骂了我"]
    adjust_relation(connection, said("", 30), mended=True)
    assert shown(connection, "grievances") == []


def test_a_standing_names_every_message_that_moved_it(connection):
    sources = [SourceMessage(1, seq, "2") for seq in (1, 2)]
    for source in sources:
        standing = adjust_relation(connection, said("", source.seq), [source], trust=1)
    assert sources_of(connection, [standing.id]) == set(sources)


def test_an_older_procedure_does_not_replace_a_newer(connection):
    add_skill(connection, said("新做法", 20), ["签到"])
    add_skill(connection, said("老做法", 10), ["签到"])
    assert shown(connection, "skills", "怎么签到") == ["新做法"]


def test_a_skill_is_found_behind_any_number_of_newer_ones(connection):
    add_skill(connection, said("发送签到", 0), ["打卡", "签到"])
    for number in range(1, 80):
        add_skill(connection, said("别的", number), [f"第{number}招"])
    assert shown(connection, "skills", "怎么签到") == ["发送签到"]


def test_an_unfit_nickname_and_a_blank_chapter_stay_out_of_the_prompt():
    event = replace(said("养了猫", 1), subject="3")
    layers = Layers(chapters=[said("", 1, layer=Layer.CHAPTER)])
    block = render_memory(
        [event], layers, ["2"], {"3": "违禁词"}, lambda _: "记得清", SafetyFilter(["违禁词"])
    )
    assert [text in block.prompt for text in ("养了猫", "违禁词", '""')] == [True, False, False]
