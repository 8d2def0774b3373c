from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from insight_core.base.clock import DAY
from insight_core.base.messages.matching import Source
from insight_core.base.messages.speakers import Speakers
from insight_core.base.settings import Settings
from insight_core.base.settings.learning import WindowSettings
from insight_core.db.history import read_by_seq, read_window
from insight_core.db.pages import BEGINNING, END, newest_before, read_page
from insight_core.db.recording import record
from insight_core.workspace import scratch_workspace
from tests.support.chat import group, raw_message, store

EVERYTHING = WindowSettings(window_min_messages=100_000)


@pytest.fixture
def workspace(both_databases, open_workspace):
    return open_workspace()


def window(workspace, size=EVERYTHING, group_id="1"):
    chat = group(workspace, group_id)
    with workspace.store.read() as connection:
        return read_window(
            connection, chat, Speakers(other_bots=frozenset({"robot"})), size, workspace.clock()
        )


def texts(workspace, *size):
    return [message.text for message in window(workspace, *size).messages]


def quotes(workspace):
    messages = window(workspace).messages
    by_seq = {message.seq: message.text for message in messages}
    return {message.text: by_seq[message.quoted_seq] for message in messages if message.quoted_seq}


def test_a_redelivery_is_stored_once(workspace):
    message = raw_message("早", id=-2147482433)
    assert [store(workspace, [message, message]), store(workspace, [message])] == [1, 0]


def test_a_repeated_id_is_another_message(workspace):
    seen = [raw_message("一", id=7), raw_message("二", id=7, at=9), raw_message("三", id=7, at=9, user="2")]
    assert [store(workspace, [each]) for each in seen] == [1, 1, 1]
    assert store(workspace, [raw_message("一", id=7, group="2")]) == 1


def test_only_another_account_may_be_a_second_off(workspace):
    store(workspace, [raw_message("早")])
    assert store(workspace, [raw_message("早", at=1, bot="2")]) == 0
    assert store(workspace, [raw_message("早", at=-2, bot="3")]) == 1
    assert store(workspace, [raw_message("早", at=1)]) == 1


def test_a_real_repeat_listed_before_a_redelivery_survives(workspace):
    store(workspace, [raw_message("+1", id="a")])
    assert store(workspace, [raw_message("+1", id="b"), raw_message("+1", id="a")]) == 1


def test_each_line_is_kept_as_often_as_the_fullest_export_has_it():
    lines = st.tuples(st.sampled_from([0, 10, 20]), st.sampled_from("12"), st.sampled_from(["+1", "哈"]))
    exports = st.tuples(st.sampled_from(["10001", "10002"]), st.lists(lines, min_size=1), st.integers(1, 9))
    groups = map(str, range(10_000))

    with scratch_workspace(Settings()) as workspace:

        @given(st.lists(exports, min_size=1, max_size=3))
        def check(exports):
            name, expected = next(groups), Counter()
            for number, (bot, said, chunk) in [*enumerate(exports)] * 2:
                seen = [
                    raw_message(text, group=name, bot=bot, user=user, at=at, id=f"{number}-{index}")
                    for index, (at, user, text) in enumerate(said)
                ]
                source = Source()
                for start in range(0, len(seen), chunk):
                    record(workspace.store, workspace.settings, seen[start : start + chunk], source)
                expected |= Counter((each.time, each.user_id, each.text) for each in seen)
            stored = window(workspace, group_id=name).messages
            assert Counter((each.time, each.user_id, each.text) for each in stored) == expected

        check()


def test_a_quote_names_the_latest_earlier_match(workspace):
    store(workspace, [raw_message("问", at=25, quote=-5), raw_message("不明", at=26, quote="unknown")])
    store(workspace, [raw_message(text, id=-5, at=at) for at, text in [(10, "早"), (20, "近"), (30, "晚")]])
    assert quotes(workspace) == {"问": "近"}


def test_a_second_account_adds_the_quote_that_the_first_lacked(workspace):
    store(workspace, [raw_message("问", id="a"), raw_message("答", id="b", at=5)])
    store(
        workspace, [raw_message("问", id="b", bot="2"), raw_message("答", id="c", at=5, quote="b", bot="2")]
    )
    assert texts(workspace) == ["问", "答"]
    assert quotes(workspace) == {"答": "问"}


def test_the_collector_is_the_configured_or_lowest_bot_and_stays(both_databases, open_workspace):
    workspace = open_workspace(groups={"2": {"collector": "100"}})
    store(workspace, [raw_message("早", bot=bot, group=name) for bot in ("100", "99") for name in "12"])
    store(workspace, [raw_message("晚", bot="5", at=9)])
    assert [group(workspace, name).key for name in "12"] == ["99:1", "100:2"]


def test_a_cursor_skips_no_row_while_several_write(workspace):
    def write(writer):
        for at in range(25):
            names = "12" if writer % 2 else "21"
            store(
                workspace,
                [raw_message(f"{writer}:{at}", group=name, user=f"u{writer}", at=at) for name in names],
            )

    store(workspace, [raw_message("first")])
    cursor, followed, finished = 0, [], False
    with ThreadPoolExecutor(4) as pool:
        writers = [pool.submit(write, number) for number in range(4)]
        while not finished:
            finished = all(writer.done() for writer in writers)
            chat = group(workspace)
            with workspace.store.read() as connection:
                followed += read_by_seq(connection, chat, Speakers(), range(cursor + 1, chat.last_seq + 1))
            cursor = chat.last_seq
    assert [writer.exception() for writer in writers] == [None] * 4
    assert len({message.text for message in followed}) == len(followed) == 101


def test_more_than_one_transaction_holds(workspace):
    seen = [raw_message("[图片]", at=at) for at in range(2100)]
    seen += [raw_message("早", group=f"g{number}") for number in range(210)]
    assert [store(workspace, seen), store(workspace, seen)] == [2310, 0]


def test_a_window_counts_back_from_the_newest_and_stretches_to_enough_people(workspace):
    store(
        workspace,
        [
            raw_message(str(day), at=day * DAY, user="robot" if day == 7 else "1")
            for day in (9, 8, 7, 2, 1, 0)
        ],
    )
    assert texts(workspace, WindowSettings(window_days=2, window_min_messages=1)) == ["7", "8", "9"]
    assert texts(workspace, WindowSettings(window_days=2, window_min_messages=3)) == ["2", "7", "8", "9"]
    assert texts(workspace, WindowSettings(window_min_messages=9, window_max_messages=2)) == ["8", "9"]


def test_a_page_reaches_back_to_a_late_arrival(workspace):
    store(workspace, [raw_message(str(at), at=at) for at in (10, 20, 40)])
    store(workspace, [raw_message("30", at=30)])
    chat = group(workspace)
    with workspace.store.read() as connection:
        assert newest_before(connection, chat, END, BEGINNING, after_seq=4) is None
        late = newest_before(connection, chat, END, BEGINNING, after_seq=3)
        page = read_page(connection, chat, Speakers(), late, since=late, size=9, context=1)
    assert ([message.text for message in page.messages], page.start) == (["20", "30"], 1)
