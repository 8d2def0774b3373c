from contextlib import suppress
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from insight_core.admin.importers.dates import lacks_seconds, spelled_time
from insight_core.base.errors import InputError
from tests.admin.importers.exports import ZONE, read
from tests.support.chat import START


def local(seconds):
    return datetime.fromtimestamp(seconds, ZONE).strftime("%m-%d %H:%M:%S")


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
    assert not lacks_seconds(spelling)


@given(
    st.from_regex(r"[\d/.T -]{0,12} \d{1,3}:\d\d[\d:+ A-Z-]{0,9}", fullmatch=True)
    | st.text()
    | st.text("0125 :年月日时点分秒半晚上周一")
)
def test_any_text_is_a_time_or_our_error(text):
    with suppress(InputError):
        assert spelled_time(text, ZONE) >= 0


SPELLINGS = {
    "2026年1月5日 9时03分": "09:03:00",
    "2026年1月5日 晚上9:03": "21:03:00",
    "2026-01-05 星期一 21:03:10": "21:03:10",
    "2026年1月5号（周一）晚上9点03分10秒": "21:03:10",
    "2026/1/5 凌晨12:03": "00:03:00",
    "2026/1/5 上午12:03:10": "00:03:10",
    "2026/1/5 中午12:03": "12:03:00",
    "2026/1/5 中午1:03": "13:03:00",
    "2026.1.5 傍晚 6：03": "18:03:00",
    "2026-01-05 9:05:10 pm": "21:05:10",
    "2026-01-05 12:05:10 a.m.": "00:05:10",
    "2026/1/5 9:05:10PM": "21:05:10",
    "2026/1/5 9:05:10 下午": "21:05:10",
    "2026/1/5 Monday 9:05:10": "09:05:10",
}


@pytest.mark.parametrize(("spelling", "clock"), SPELLINGS.items())
def test_a_table_and_qq_text_read_the_same_spellings(saved, spelling, clock):
    for content in (f"时间,发送人,内容\n{spelling},群友(20003),好\n", f"{spelling} 群友(20003)\n好\n"):
        (found,) = read(saved(content))
        assert (local(found.time), found.sender_name, found.user_id) == (f"01-05 {clock}", "群友", "20003")
        assert found.lacks_seconds == clock.endswith("00")


@pytest.mark.parametrize(
    ("spelling", "clock"),
    [
        ("２０２６年１月５日　９：０３", "09:03:00"),
        ("2026年1月5日 週一 下午9時3分5秒", "21:03:05"),
        ("星期一 2026年1月5日 晚上9点半", "21:30:00"),
        ("2026年01月05日早上9点", "09:00:00"),
        ("2026-01-05 9:03\u202fPM", "21:03:00"),
    ],
)
def test_typed_spellings(spelling, clock):
    assert local(spelled_time(spelling, ZONE)) == f"01-05 {clock}"


@pytest.mark.parametrize(
    "spelling", ["晚上9:03", "1月5日 9:03", "2026年1月5日 晚上12:03", "2026年1月5日", "2026年2月30日 9:03"]
)
def test_a_time_whose_day_is_in_doubt_is_refused(spelling):
    with pytest.raises(InputError, match="write it as"):
        spelled_time(spelling, ZONE)


@pytest.mark.parametrize("form", ["{0},甲(1),好\n", "{0} 甲(1)\n好\n\n"])
@pytest.mark.parametrize(("later", "day"), [("1/25/2026", "01-05"), ("25/5/2026", "05-01")])
def test_one_clear_date_settles_the_order_for_its_file(saved, form, later, day):
    header = "时间,发送人,内容\n" if "," in form else ""
    first, _ = read(saved(header + form.format("1/5/2026 9:03:10") + form.format(f"{later} 9:03:10")))
    assert local(first.time) == f"{day} 09:03:10"


def test_a_file_with_both_orders_settles_nothing(saved):
    rows = "".join(f"{date} 9:03,甲,好\n" for date in ("1/5/2026", "1/25/2026", "25/1/2026"))
    assert "more than one date" in read(saved(f"时间,发送人,内容\n{rows}"))[0].cause
