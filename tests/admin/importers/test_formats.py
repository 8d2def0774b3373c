import gzip
import json
import re
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from insight_core.admin.importers.documents import MAX_VALUE_LENGTH
from insight_core.admin.importers.items import BadLine, Unwanted
from insight_core.base.errors import InputError
from insight_core.base.messages.model import RawMessage
from tests.admin.importers import exports
from tests.admin.importers.exports import DOCUMENTS, FORMATS, GROUP, NAMES, TALK, document, lines, read

WRITTEN_MENTIONS = {"qq-text", "chatlab", "chatlab-lines"}


def telegram(**changes):
    return document(exports.telegram_chat([], messages=[exports.telegram_message(TALK[2]) | changes]))


@pytest.mark.parametrize("name", FORMATS)
def test_one_conversation_reads_the_same_in_every_format(saved, name):
    found = read(saved(FORMATS[name](TALK)))
    numbers = {each.message_id: said.id for each, said in zip(found, TALK, strict=True)}
    assert len(numbers) == len(TALK)
    for each, said in zip(found, TALK, strict=True):
        assert (each.time, each.user_id, each.sender_name) == (said.time, said.user, NAMES[said.user])
        assert each.is_speech
        if name in WRITTEN_MENTIONS:
            assert each.text == exports.rendered(said)
        else:
            assert each.text.replace("[图片]", "") == said.text
            assert ("[图片]" in each.text) == said.image
            assert each.mentions == ((said.mention,) if said.mention else ())
        if name != "qq-text":
            assert (each.group_id, numbers.get(each.quote_id)) == (GROUP, said.parent)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
@pytest.mark.parametrize("name", FORMATS)
def test_windows_files_and_archives_read_the_same(saved, name, encoding):
    text = FORMATS[name](TALK)
    assert read(saved(gzip.compress(text.replace("\n", "\r\n").encode(encoding)))) == read(saved(text))


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_document_reads_the_same_on_one_line_with_its_keys_reversed(saved, name):
    text = DOCUMENTS[name](TALK)
    reversed_keys = json.loads(text, object_pairs_hook=lambda pairs: dict(pairs[::-1]))
    assert read(saved(json.dumps(reversed_keys))) == read(saved(text))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_cut_document_is_refused(saved, name, pack):
    with pytest.raises(InputError, match="cut off"):
        read(saved(pack(DOCUMENTS[name](TALK).encode())[:-12]))


REFUSED = {
    "picture": (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "known format"),
    "prose": ("Dear diary,\nnothing happened.", "known format"),
    "other JSON": (document({"messages": [{"role": "user"}]}), "known format"),
    "other JSONL": (lines([{"a": 1}, {"a": 2}]), "known format"),
    "other CSV": ("a,b,c\n1,2,3\n", "known format"),
    "array": (document([{"role": "user"}]), "known format"),
    "cut array": (document([exports.row(TALK[2])] * 2)[:-5], "cut off"),
    "lone chunk": (lines(map(exports.qq_message, TALK)), "name its folder"),
    "no time column": ("user_id,message_id,plain_text\n1,2,x\n", "no column time"),
    "nested": ('{"messages": ' + "[" * 100_000, "nested"),
    "endless": ('{"name": "' + "x" * 2 * MAX_VALUE_LENGTH, "longer than"),
    "invalid": (telegram().replace('"哈哈"', '"哈哈" 哈哈'), "invalid"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_its_cause_and_no_chat_text(saved, name):
    content, cause = REFUSED[name]
    with pytest.raises(InputError, match=cause) as refusal:
        read(saved(content))
    assert "哈哈" not in str(refusal.value)


def chunked(saved, path):
    saved(lines(map(exports.qq_message, TALK[:3])), "chunked/chunks/c000001.jsonl")
    saved(lines(map(exports.qq_message, TALK[3:])) + "{oops\n", "chunked/chunks/c000002.jsonl")
    chunks = [{"relativePath": "chunks/c000001.jsonl"}, {"file": path}]
    return saved(document(exports.qq_header() | {"chunked": {"chunks": chunks}}), "chunked/manifest.json")


def test_chunks_are_read_by_folder_or_manifest(saved):
    manifest = chunked(saved, "chunks\\c000002.jsonl")
    *found, bad = read(manifest)
    assert found == read(saved(FORMATS["qq-current"](TALK))) == read(manifest.parent)[:-1]
    assert (bad.unit, bad.number) == ("c000002.jsonl, line", 5)


@pytest.mark.parametrize("way", ["../beside", "..\\beside", "C:\\beside", "absolute", "link"])
def test_a_chunk_may_not_leave_the_folder(saved, way):
    beside = saved(lines(map(exports.qq_message, TALK)), "beside")
    manifest = chunked(saved, str(beside) if way == "absolute" else way)
    if way == "link":
        (manifest.parent / way).symlink_to(beside)
    with pytest.raises(InputError, match="chunk 2 leaves"):
        read(manifest)


@given(st.text("ab]\n[: 回复", min_size=1), st.booleans())
def test_quoted_words_are_never_the_quoters(saved, quoted, is_known):
    message = exports.qq_message(TALK[1], "v5")
    whole = f"[回复 小鱼: {quoted}]\n去！"
    reply, text = message["content"]["elements"]
    reply["data"]["content"] = quoted if is_known else None
    message["content"]["text"] = text["data"]["text"] = whole
    (found,) = read(saved(document(exports.qq_header() | {"messages": [message]})))
    assert found.text == "去！"


def test_a_telegram_quotation_is_left_out(saved):
    (found,) = read(saved(telegram(text=[{"type": "blockquote", "text": "别人的话"}, "同意"])))
    assert found.text == "同意"


@given(st.integers(0, 30))
def test_telegram_escapes_are_mended_across_the_edge_of_a_read(saved, shift):
    text = telegram().replace("哈哈", r"a\x07b\\x07\udc00\ud83d\ude00")
    padded = text.replace("{", "{" + " " * (65_536 - text.index("x07") - shift), 1)
    assert read(saved(padded))[0].text == "a\x07b\\x07\ufffd😀"


def qq(**changes):
    return document(exports.qq_header() | {"messages": [exports.qq_message(TALK[2]) | changes]})


def chatlab(kind):
    return document(
        exports.chatlab_header() | {"messages": [exports.chatlab_message(TALK[2]) | {"type": kind}]}
    )


NOT_SPEECH = [
    telegram(forwarded_from=None),
    telegram(via_bot="@gif"),
    telegram(type="service", action="pin_message"),
    qq(system=True, sender={"uid": "未知", "name": "系统消息"}),
    qq(recalled=True),
    qq(type="forward"),
    qq(content={"elements": [{"type": "json", "data": {}}]}),
    *map(chatlab, [24, 26, 80, 81]),
    exports.qq_text([TALK[2]._replace(text="Lin撤回了一条消息")]),
    exports.qq_text(
        [TALK[2]._replace(text="看\n2020-03-01 9:05:07 甲(1)\n一\n\n2020-03-01 9:05:09 乙(2)\n二")]
    ),
]


@pytest.mark.parametrize("content", NOT_SPEECH, ids=range(len(NOT_SPEECH)))
def test_forwards_cards_and_notices_are_not_speech(saved, content):
    assert [each.is_speech for each in read(saved(content)) if isinstance(each, RawMessage)] == [False]


def test_a_text_file_of_several_chats_keeps_them_apart(saved):
    others = exports.qq_text(TALK[:2], "我的好友", "小鱼", "{name}") + exports.qq_text(TALK, title="另一个群")
    found = read(saved(exports.qq_text(TALK) + others.replace(others.partition("\n")[0], "")))
    first, private, second = found[:7], found[7:9], found[9:]
    assert all(isinstance(each, Unwanted) for each in private)
    assert [each.text for each in first] == [each.text for each in second]
    assert first[0].group_id != second[0].group_id


def test_a_line_that_names_a_coming_time_is_no_header(saved):
    text = "记一下\n2026-10-01 08:00:00 北门集合"
    (found,) = read(saved(exports.qq_text([TALK[0]._replace(text=text)])))
    assert (found.text, found.is_speech) == (text, True)


def test_whole_numbers_may_have_a_point_unless_they_lost_digits(saved):
    assert read(saved(telegram(id=3.0, reply_to_message_id=1.0))) == read(
        saved(telegram(reply_to_message_id=1))
    )
    assert "rounded" in read(saved(telegram(id=7.1e18)))[0].cause


def test_defaults_and_made_up_ids_survive_another_export(saved):
    notes = []
    whole = read(saved(exports.qq_text(TALK), "march.txt"), notes)
    assert read(saved(exports.qq_text(TALK[2:]), "april.txt")) == whole[2:]
    assert whole[0].bot_id in notes[0]
    assert whole[0].group_id in notes[1]


def test_one_group_id_is_not_given_to_several_groups(saved):
    chats = [exports.telegram_chat(TALK), exports.telegram_chat(TALK, id=7)]
    path = saved(document({"chats": {"list": chats}}))
    assert {each.group_id for each in read(path)} == {GROUP, "7"}
    with pytest.raises(InputError, match="several groups"):
        read(path, group_id="9")


def assert_only_our_errors(path):
    with suppress(InputError):
        for each in read(path):
            assert not isinstance(each, BadLine) or each.cause
            assert (
                not isinstance(each, RawMessage)
                or b"\0"
                not in "".join(
                    [
                        each.text,
                        each.sender_name,
                        each.user_id,
                        each.message_id,
                        each.group_id,
                        *each.mentions,
                    ]
                ).encode()
            )


@pytest.mark.parametrize("name", FORMATS)
@given(st.data())
def test_damaged_bytes_give_only_our_errors(saved, name, data):
    content = FORMATS[name](TALK).encode()
    start = data.draw(st.integers(0, len(content)))
    noise = data.draw(st.binary(max_size=4) | st.text('"\\\n\r,{[9\0', max_size=4).map(str.encode))
    assert_only_our_errors(saved(content[:start] + noise + content[start + data.draw(st.integers(0, 9)) :]))


ODD = st.sampled_from(
    [None, True, 0, -1, 10**30, 1e300, "", "\0", "\ud83d", "²", "9" * 400, [], [[]], [{}], {}]
)


def places(value):
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield value, key
        yield from places(value[key])


@pytest.mark.parametrize("name", [*DOCUMENTS, "native", "onebot", "chatlab-lines"])
@given(st.data())
def test_odd_values_give_only_our_errors(saved, name, data):
    text = FORMATS[name](TALK)
    records = [json.loads(each) for each in ([text] if name in DOCUMENTS else text.splitlines()[1:])]
    spots = list(places(records))
    for index in data.draw(st.lists(st.integers(0, len(spots) - 1), min_size=3, max_size=12)):
        holder, key = spots[index]
        holder[key] = data.draw(ODD)
    assert_only_our_errors(saved("\n".join(map(json.dumps, records))))


@pytest.mark.parametrize(
    "titles",
    [
        "周末爬山 聊天记录\n导出人：小鱼\n共 7 条\n仅供内部使用\n\n",
        "周末爬山\n2027-01-01 10:00:00 导出\n\n",
        "# 记录\n" + "-" * 30 + "\n说明\n" * 12,
    ],
)
def test_titles_may_stand_in_place_of_qqs_banner(saved, titles):
    messages = exports.qq_text(TALK).rpartition("=")[2]
    assert read(saved(titles + messages)) == read(saved(messages))
    assert len(read(saved(messages))) == len(TALK)


def test_qq_text_may_speak_of_a_table_or_a_pm(saved):
    (found,) = read(saved("2026-01-05 21:03:10 PM 老王(20001)\n时间,发送人,内容\n2026-01-06 8:00 集合\n"))
    assert (found.sender_name, found.text) == ("PM 老王", "时间,发送人,内容\n2026-01-06 8:00 集合")


def test_qq_headers_that_cannot_be_read_are_reported(saved):
    bad = read(saved(exports.qq_text([]) + "the fifth, at nine 甲(1)\n好\n"))
    assert {each.cause for each in bad} == {"no readable header comes before it"}


@pytest.mark.parametrize("write", [document, json.dumps])
@pytest.mark.parametrize("record", [exports.row, exports.event])
def test_an_array_reads_as_its_lines_would(saved, record, write):
    records = list(map(record, TALK))
    assert read(saved(write(records))) == read(saved(lines(records)))


@pytest.mark.parametrize("name", ["onebot", "qq-current", "telegram", "chatlab-lines"])
def test_the_case_of_a_type_does_not_matter(saved, name):
    text = FORMATS[name](TALK)
    shouted = re.sub(r'(?<=type": ")\w+', lambda kind: f" {kind[0].upper()}", text)
    assert shouted != text
    assert read(saved(shouted)) == read(saved(text))


def test_a_logs_ids_may_have_a_point(saved):
    text = FORMATS["onebot"](TALK)
    assert read(saved(re.sub(r'(_id": -?\d+)', r"\1.0", text))) == read(saved(text))
