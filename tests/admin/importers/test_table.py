from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from insight_core.admin.importers.dates import spelled_time
from insight_core.base.errors import InputError
from tests.admin.importers.exports import TALK, ZONE, read, table
from tests.support.chat import START


@pytest.mark.parametrize("separator", ",;\t|")
def test_a_spreadsheets_layout_changes_nothing(saved, separator):
    header, rows = table(TALK, delimiter=separator).split("\n", 1)
    text = f'Chat "log\n\n{header.replace("_", " ").title()}\n{separator * 8}\n\n{rows}\n'
    assert read(saved(text)) == read(saved(table(TALK)))


@pytest.mark.parametrize(
    "spelling",
    [
        "2026/9/21 22:13:20",
        "21.09.2026 22:13:20",
        "9/21/2026 10:13:20 PM",
        "2026年9月21日 下午10:13:20",
        "Mon, 21 Sep 2026 14:13:20 GMT",
        "2026-09-21 22:13:20 UTC+8",
        "20260921221320",
        "46286.925926",
        f"{START}000",
    ],
)
def test_date_spellings(spelling):
    assert spelled_time(spelling, ZONE) == START


@given(st.from_regex(r"[\d/.T -]{0,12} \d{1,3}:\d\d[\d:+ A-Z-]{0,9}", fullmatch=True) | st.text())
def test_any_text_is_a_time_or_our_error(text):
    with suppress(InputError):
        assert spelled_time(text, ZONE) >= 0


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1,2,01/02/2024 10:00,x", "more than one date"),
        ("1,2,2024-02-01,x", "not a date and time"),
        ("1,2,1.79E+09,x", "time was rounded"),
        (f"1.23457E+11,2,{START},x", "user_id was rounded"),
        (f"1,7123456789012340000,{START},x", "message_id was rounded"),
        (f"1,2,{START},x,y", "more cells"),
        (f'1,2,{START},"x', "not closed"),
        (f",2,{START},x", "user_id is missing"),
    ],
)
def test_a_doubtful_row_gets_a_message_and_its_neighbours_are_kept(saved, row, cause):
    good = f'"20,001",12.0,{START},"好"\n'
    before, bad, after = read(saved(f"user_id,message_id,time,plain_text\n{good}{row}\n{good}"))
    assert before == after
    assert (after.user_id, after.message_id, after.text) == ("20001", "12", "好")
    assert bad.number == 3
    assert cause in bad.cause


def test_rows_without_ids_keep_their_repeats(saved):
    first, second = read(saved("user_id,time,plain_text\n" + f"1,{START},哈\n" * 2))
    assert first.message_id != second.message_id


def test_an_unnamed_index_column_shifts_nothing(saved):
    (found,) = read(saved(f"\tuser_id\ttime\tplain_text\n0\t1\t{START}\t好\n"))
    assert (found.user_id, found.text) == ("1", "好")


@pytest.mark.parametrize("pasted", ['{"post_type": "message"}', "2020-03-01 9:05:07 甲(1)"])
def test_a_cell_that_looks_like_another_format_is_only_text(saved, pasted):
    text = f"看\n{pasted}\n吧"
    (found,) = read(saved(table([TALK[0]._replace(text=text)])))
    assert found.text == text
