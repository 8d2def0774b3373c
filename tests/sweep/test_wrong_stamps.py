"""A row with a wrong time ages nothing, however it came to be stored."""

import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import select

from insight_core.admin.erasure.retention import expire_messages
from insight_core.base.clock import DAY
from insight_core.base.messages.model import Message
from insight_core.base.messages.times import latest_corroborated, redated
from insight_core.db.activity import last_message_time
from insight_core.db.ageing import last_active
from insight_core.db.schema.chat import messages
from insight_core.pipeline.record import GroupRecord
from insight_core.pipeline.stages.group_lexicon import survey_of
from tests.support.chat import START, exchanges, group, raw_message, store, sweep
from tests.support.slang import burst, small_talk

TALK = small_talk(200) + burst("尊嘟假嘟", at=1500)


def learned(workspace):
    sweep(workspace, everything=True)
    with workspace.store.read() as connection:
        record = GroupRecord(workspace, connection, group(workspace))
        trends = {term.term: term.trending_until for term in survey_of(record).document().terms}
        shape = json.loads((workspace.folder(record.chat) / "reply_shape.json").read_bytes())
        return len(record.examples), trends["尊嘟假嘟"] is not None, shape["message_count"]


@pytest.mark.parametrize(
    "stamps",
    [[START + 1365 * DAY], [START + 1365 * DAY + n for n in range(30)], [START + 200 * DAY], [0]],
    ids=["next year", "many next year", "long after an old export", "1970"],
)
def test_what_was_learned_stays(open_workspace, clock, stamps):
    clock.now = START + 1000 * DAY
    workspace = open_workspace(
        profile={"min_examples": 2}, shape={"window_min_messages": 5}, retention_days=2000
    )
    store(
        workspace,
        exchanges(12)
        + [replace(each, time=each.time + 7300, message_id=f"+{each.message_id}") for each in TALK],
    )
    examples, is_trending, shaped = learned(workspace)
    assert (examples > 2, is_trending, shaped > 5) == (True, True, True)
    store(workspace, [raw_message("早", at=stamp - START) for stamp in stamps])
    expire_messages(workspace)
    after = learned(workspace)
    assert after[:2] == (examples, True)
    assert after[2] >= shaped


def test_a_row_that_is_dated_ahead_expires_with_its_neighbours(both_databases, open_workspace, clock):
    workspace = open_workspace(retention_days=30)
    said = [("旧", 0), ("错", 400 * DAY), ("也旧", 5), ("新", 39 * DAY), ("又错", 401 * DAY)]
    store(workspace, [raw_message(text, at=at) for text, at in said])
    for days, left in [(-100, [text for text, _ in said]), (40, ["新", "又错"])]:
        clock.now = START + days * DAY
        expire_messages(workspace)
        with workspace.store.read() as connection:
            assert list(connection.scalars(select(messages.c.text).order_by(messages.c.seq))) == left


def test_it_hides_neither_a_silence_nor_an_idle_chat(both_databases, open_workspace, clock):
    workspace = open_workspace()
    store(workspace, [raw_message("早"), raw_message("晚", at=400 * DAY)], live=True)
    store(workspace, [raw_message("早", group="2", at=-5)], live=True)
    with workspace.store.read() as connection:
        assert last_message_time(connection, clock()) == START
        assert last_active(connection, group(workspace), clock()) == START


@given(st.lists(st.integers(0, DAY), min_size=3), st.lists(st.integers(-900, 900), max_size=2))
def test_two_strays_cannot_move_the_present(times, stray_days):
    strays = [days * DAY for days in stray_days if abs(days) > 8]
    assert latest_corroborated(sorted(times + strays, reverse=True)) == max(times)


def test_a_memory_is_dated_by_the_lines_around_a_wrong_one():
    times = [0, START, START + 365 * DAY, START + 9]
    said = [Message(seq, "", time, "1", "", "") for seq, time in enumerate(times)]
    assert [each.time for each in redated(said, START + 60)] == [START, START, START, START + 9]
