import gzip
import json
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from insight_core.admin.importers.items import BadLine
from insight_core.admin.importers.lines import MAX_LINE_LENGTH
from insight_core.admin.importers.message_jsonl import MessageJsonl
from insight_core.admin.importers.text_files import TextFiles
from insight_core.base.errors import InputError
from tests.support.chat import START

SAMPLE = (files("insight_core") / "sample/messages.jsonl").read_text("utf-8").splitlines(keepends=True)
ROW = {
    "bot_id": "1",
    "group_id": "2",
    "user_id": "3",
    "message_id": "4",
    "time": START,
    "plain_text": "悄悄话",
}


def line(without=None, **changes):
    row = {key: value for key, value in (ROW | changes).items() if key != without}
    return json.dumps(row, ensure_ascii=False) + "\n"


def read(content, **options):
    content = content.encode() if isinstance(content, str) else content
    with TemporaryDirectory() as folder:
        (path := Path(folder) / "messages").write_bytes(content)
        with TextFiles().open(path) as file:
            return list(MessageJsonl(ZoneInfo("Asia/Shanghai"), **options).read(file))


BAD_LINES = {
    "cut": (line()[:-3], "Invalid JSON"),
    "array": ("[1]", "one message"),
    "nested": ('{"x":' + "[" * 100_000, "recursion limit"),
    "oversized": (line(plain_text="x" * 3 * MAX_LINE_LENGTH), "longer than"),
    "no user": (line("user_id"), "user_id is missing"),
    "no text": (line("plain_text"), "plain_text is missing"),
    "no bot": (line("bot_id"), "--bot"),
    "path as group": (line(group_id="../up"), "group_id must be"),
    "endless group": (line(group_id=10**300), "group_id must be"),
    "rounded id": (line(message_id=7.123456789012345e17), "message_id must be"),
    "boolean id": (line(user_id=True), "user_id must be"),
    "ambiguous date": (line(time="01/02/2024"), "time must be"),
    "not a number": (line(time=float("nan")), "time"),
    "far future": (line(time=9e9), "time"),
}


@pytest.mark.parametrize("name", BAD_LINES)
def test_a_bad_line_is_named_and_its_neighbours_are_kept(name):
    bad, cause = BAD_LINES[name]
    before, refused, after = read(f"{line()}\n{bad.strip()}\n{line()}")
    assert before.text == after.text == "悄悄话"
    assert refused.number == 3
    assert cause in refused.cause
    assert "悄悄话" not in refused.cause


@pytest.mark.parametrize(
    "spelling",
    [
        line(bot_id=1, group_id=2, user_id=3.0, message_id=4),
        line(time=START * 1000 + 999),
        line(time=str(START)),
        line(time="2026-09-21T14:13:20Z"),
        line(time="2026-09-21 22:13:20"),
        line(reply_to_message_id="", sender_name=None, unknown=[1]),
        line("user_id", User_ID="3"),
        line("plain_text", Plain_Text="悄悄话", raw_message=None, sender_name="", reply_to_message_id=None),
        line("plain_text", raw_message="悄悄话"),
        "\ufeff" + line().replace("\n", "\r\n"),
    ],
)
def test_other_spellings_mean_the_same(spelling):
    assert read(spelling) == read(line())


def test_options_replace_the_ids_in_the_file():
    (message,) = read(line("bot_id"), bot_id="8", group_id="9")
    assert (message.bot_id, message.group_id) == ("8", "9")


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030"])
def test_encodings(encoding, pack):
    text = "".join(SAMPLE[:60])
    assert read(pack(text.encode(encoding))) == read(text)


@given(st.integers(0, len(SAMPLE) - 1), st.integers(1, 8))
def test_utf8_is_never_taken_for_another_encoding(start, count):
    lines = SAMPLE[start : start + count]
    assert [each.sender_name for each in read("".join(lines))] == [
        json.loads(each)["sender_name"] for each in lines
    ]


@given(st.sampled_from(["café it’s", "你好", "plain"]), st.integers(1, 90), st.integers(0x80, 0xFF))
def test_a_corrupt_byte_costs_one_line(text, position, byte):
    good = line(plain_text=text).encode()
    first, damaged, last = read(good + good[:position] + bytes([byte]) + good[position:] + good)
    assert first.text == last.text == text
    assert isinstance(damaged, BadLine)


def test_a_corrupt_byte_among_ascii_does_not_garble_the_chinese_far_below():
    damaged = line(plain_text="caf?e").encode().replace(b"?", b"\xe9")
    found = read(damaged + (line(plain_text="x" * 1000) * 300 + line()).encode())
    assert "UTF-8" in found[0].cause
    assert found[-1].text == "悄悄话"


def test_a_cut_archive_keeps_the_lines_before_the_cut():
    packed = gzip.compress("".join(SAMPLE).encode())
    *kept, cut = read(packed[: len(packed) // 2])
    assert len(kept) > len(SAMPLE) // 3
    assert kept == read("".join(SAMPLE[: len(kept)]))
    assert cut.number == len(kept) + 1
    assert "cut off" in cut.cause


@given(st.sampled_from([b"", b"\x1f\x8b", b"\xff\xfe", b"{"]), st.binary(max_size=200))
def test_noise_is_refused_or_gives_only_bad_lines(opening, noise):
    with suppress(InputError):
        assert all(isinstance(each, BadLine) for each in read(opening + noise))
