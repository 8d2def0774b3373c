import csv
import unicodedata

import pytest

from insight_core.admin.importers.items import BadLine
from insight_core.base.errors import InputError
from tests.admin.importers.exports import TALK, read, table
from tests.support.chat import START


@pytest.mark.parametrize("separator", ",;\t|")
def test_a_spreadsheets_layout_changes_nothing(saved, separator):
    header, rows = table(TALK, delimiter=separator).split("\n", 1)
    text = f'Chat "log\n\n{header.replace("_", " ").title()}\n{separator * 8}\n\n{rows}\n'
    assert read(saved(text)) == read(saved(table(TALK)))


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


@pytest.mark.parametrize(
    ("header", "row", "user"),
    [
        ("时间,发送人,内容", "2026-09-21 22:13:20,小鱼,好", "小鱼"),
        ("時間，發送者，訊息內容", "2026-09-21 22:13:20，小鱼(20001)，好", "20001"),
        (
            "序号,日期,时间,QQ号,昵称,群昵称,消息内容",
            "1,2026年9月21日,晚上10:13:20,20001,鱼,小鱼,好",
            "20001",
        ),
        ("日期,昵称,QQ 号码,消息", "2026/9/21 22:13:20,小鱼,20001,好", "20001"),
        ("Timestamp,Author,Content", f"{START},小鱼,好", "小鱼"),
        ("date,text,user_id,sender_name,time,plain_text", f"x,y,20001,小鱼,{START},好", "20001"),
    ],
)
def test_columns_go_by_their_usual_names(saved, header, row, user):
    notes = []
    (found,) = read(saved(f"聊天记录\n群号,时间,用户\n{header}\n{row}\n{header}\n"), notes)
    assert (found.time, found.user_id, found.sender_name, found.text) == (START, user, "小鱼", "好")
    assert ("no column of accounts" in notes[0]) == ("," + "20001" not in row)


def test_a_column_that_stands_twice_is_refused(saved):
    with pytest.raises(InputError, match="two columns for plain_text"):
        read(saved(f"时间,发送人,内容,内容\n{START},小鱼,好,坏\n"))


@pytest.mark.parametrize("row", ['1",{},"x', '1,{},a","b', '1,{},"x'])
def test_stray_quotes_cost_linear_work(saved, monkeypatch, row):
    fed, reader = [], csv.reader

    def counting(lines, **dialect):
        return reader((fed.append(line) or line for line in lines), **dialect)

    monkeypatch.setattr(csv, "reader", counting)
    rows = f"{row.format(START)}\n" * 500
    *bad, good = read(saved(f'user_id,time,plain_text\n{rows}1,{START},"两\n行"\n'))
    assert [each.number for each in bad if isinstance(each, BadLine)] == list(range(2, 502))
    assert good.text == "两\n行"
    assert len(fed) < 4 * 500


def test_made_up_ids_do_not_depend_on_how_an_accent_is_stored(saved):
    text = f"time,sender,text\n{START},Zoë,café\n"
    (whole,), (split,) = read(saved(text)), read(saved(unicodedata.normalize("NFD", text)))
    assert (whole.user_id, whole.message_id) == (split.user_id, split.message_id)
