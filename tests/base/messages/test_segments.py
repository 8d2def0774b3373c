import pytest
from hypothesis import given
from hypothesis import strategies as st

from insight_core.base.messages.model import Speaker
from insight_core.base.messages.parts import Attachment, Face, Image, Mention, Quote, Text
from insight_core.base.messages.segments import (
    Content,
    Segment,
    parse_cq,
    read_segments,
    tidy,
    to_part,
    to_segment,
)
from insight_core.base.messages.speakers import Speakers

tricky = st.lists(st.sampled_from([*"[],&=; 好a\n\0", "[CQ:", "&amp;", "&#91;", "&#44;", "at"])).map("".join)


def escape(text):
    return text.replace("&", "&amp;").replace("[", "&#91;").replace("]", "&#93;")


@given(tricky, st.dictionaries(st.sampled_from(["file", "url", "id"]), tricky), tricky)
def test_escaped_segments_come_back_whole(before, data, after):
    parameters = "".join(f",{key}={escape(value).replace(',', '&#44;')}" for key, value in data.items())
    expected = [Segment("text", {"text": before}), Segment("image", data), Segment("text", {"text": after})]
    assert parse_cq(f"{escape(before)}[CQ:image{parameters}]{escape(after)}") == [
        segment for segment in expected if segment.data != {"text": ""}
    ]


@given(tricky | st.text())
def test_any_string_reads_as_storable_text(message):
    text = read_segments(parse_cq(message)).text
    assert "\0" not in text
    assert tidy(text) == text


@pytest.mark.parametrize(
    ("message", "content"),
    [
        ("[CQ:reply,id=-2147482433][CQ:at,qq=7] 好  的", Content("好 的", ("7",), "-2147482433")),
        ("[CQ:image,file=a][CQ:face,id=1][CQ:record,file=b]", Content("[图片][表情][媒体]")),
        ("[CQ:image,emoji_id=3]", Content("[表情]")),
        ("[CQ:forward,id=1]", Content("[媒体]", is_speech=False)),
        ("[CQ:json,data={}]", Content("[媒体]", is_speech=False)),
        ("one\r\n\r\n two", Content("one\ntwo")),
        ("[CQ:image,file=cut", Content("[CQ:image,file=cut")),
    ],
)
def test_content(message, content):
    assert read_segments(parse_cq(message)) == content


def test_parts_keep_their_order():
    message = "[CQ:reply,id=5]看[CQ:at,qq=7][CQ:face,id=1][CQ:image,url=a][CQ:mface,url=b][CQ:json,data={}]"
    assert [to_part(segment) for segment in parse_cq(message)] == [
        Quote("5"),
        Text("看"),
        Mention("7"),
        Face("1"),
        Image("a"),
        Image("b", is_sticker=True),
        Attachment("json", is_speech=False),
    ]


@given(st.sampled_from([Text, Mention, Quote, Face]), tricky)
def test_a_part_comes_back_from_its_segment_without_nul(kind, value):
    assert to_part(to_segment(kind(value))) == kind(value.replace("\0", ""))


def test_only_people_are_human():
    speakers = Speakers(frozenset({"1"}), frozenset({"2"}))
    assert speakers.of("1") is Speaker.OWN_BOT
    assert speakers.of("2") is speakers.of("2854196310") is Speaker.OTHER_BOT
    assert speakers.of("10000") is speakers.of("3", is_speech=False) is Speaker.NOBODY
    assert speakers.of("3") is speakers.of("²") is speakers.of("alice") is Speaker.HUMAN
