from contextlib import suppress
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from insight_core.base.errors import InputError
from insight_core.base.messages.event_fields import MAX_SEGMENTS, MAX_TEXT_LENGTH
from insight_core.base.messages.events import MessageEvent, RecallEvent, parse_event
from insight_core.base.messages.ids import check_folder_id
from insight_core.base.messages.private import private_chat_id, private_peer
from tests.support.scripted_onebot import BOT, GROUP, USER, message_event, wait_until

ZONE = ZoneInfo("Asia/Shanghai")
NOW = 1_780_000_000


def test_string_and_array_forms_are_one_message(transport, qq):
    qq.say("看[这],&", at=BOT, quote=-2147482433, message_id=5)
    qq.say("", message=f"[CQ:reply,id=-2147482433][CQ:at,qq={BOT}]看&#91;这&#93;,&amp;", message_id=5)
    array, string = transport.raw_messages(2)
    assert array == string
    assert (array.text, array.mentions, array.quote_id) == ("看[这],&", (BOT,), "-2147482433")


@pytest.mark.parametrize(
    ("fields", "text", "is_speech"),
    [
        ({"message": "&amp;#91;"}, "&#91;", True),
        ({"message": [{"type": "text", "data": {"text": "&amp;#91;"}}]}, "&amp;#91;", True),
        ({"message": [{"type": "face", "data": None}, {"type": "text", "data": None}]}, "[表情]", True),
        ({"message": [{"type": "hologram", "data": {"rows": [[1]]}}]}, "[媒体]", True),
        ({"message": [{"type": "json", "data": {"data": "{}"}}]}, "[媒体]", False),
        ({"message": {"type": "text", "data": {"text": 666}}}, "666", True),
        ({"message": None, "raw_message": "早", "sender": None}, "早", True),
        ({"message": "a\0b\ud83d"}, "ab\ufffd", True),
        ({"sub_type": "anonymous"}, "早", False),
        ({"sub_type": "notice"}, "早", False),
    ],
)
def test_what_a_message_says(transport, qq, fields, text, is_speech):
    qq.say("早", **fields)
    [raw_message] = transport.raw_messages(1)
    assert (raw_message.text, raw_message.is_speech) == (text, is_speech)


def test_ids_are_opaque_and_arrival_order_is_kept(transport, qq):
    ids = [qq.say("早", message_id=value, time=NOW) for value in (9, 0, -2147482433, 9)]
    assert [raw_message.message_id for raw_message in transport.raw_messages(4)] == ids


def test_millisecond_time(transport, qq):
    qq.say("早", time=NOW * 1000 + 999)
    assert transport.raw_messages(1)[0].time == NOW


def test_a_private_chat_opened_through_a_group_is_private(transport, qq):
    qq.whisper("悄悄话", sub_type="group", group_id=int(GROUP), role="admin")
    [event] = transport.wait_for(1)
    assert (private_peer(event.raw_message.group_id), event.is_admin) == (USER, False)


def test_no_group_can_have_a_private_chats_id():
    assert private_peer(GROUP) is None
    with pytest.raises(InputError):
        check_folder_id("group", private_chat_id(BOT, USER))


def test_owners_and_administrators_are_admins(transport, qq):
    for role in ("owner", "admin", "member", None):
        qq.say("早", role=role)
    assert [event.is_admin for event in transport.wait_for(4)] == [True, True, False, False]


def test_recalls_of_ids_never_seen(transport, qq, clock):
    qq.recall(-2147482433)
    qq.recall(0, group=None)
    assert transport.wait_for(2) == [
        RecallEvent(BOT, GROUP, "-2147482433", clock.now),
        RecallEvent(BOT, private_chat_id(BOT, USER), "0", clock.now),
    ]


def test_events_that_we_have_no_use_for_are_not_errors(transport, qq):
    qq.event("request", request_type="friend")
    qq.event("notice", notice_type="notify", sub_type="poke")
    qq.event("message", message_type="guild")
    transport.catch_up(qq)
    assert (len(transport.events), transport.accounts.bad_events) == (1, 0)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"group_id": None}, "group_id is missing"),
        ({"group_id": "../秘密"}, "group_id must be"),
        ({"user_id": "秘密" * 65}, "user_id must be"),
        ({"user_id": True}, "user_id must be"),
        ({"message_id": 2**70}, "message_id must be"),
        ({"time": "秘密"}, "time must be"),
        ({"time": -1}, "time: not between"),
        ({"message_type": "秘密"}, "message_type must be"),
        ({"message_type": "private", "user_id": BOT}, "target_id is missing"),
        ({"message": 5}, "message must be"),
        ({"message": ["秘密"]}, "message.0 must be"),
        ({"message": [{"type": "text", "data": {"text": ["秘密"]}}]}, "message.0.data.text must be"),
        ({"message": "密" * (MAX_TEXT_LENGTH + 1)}, "20,000 characters"),
        ({"message": "[CQ:face,id=1]" * (MAX_SEGMENTS + 1)}, "1,000 segments"),
        ({"message": [{"type": "face"}] * (MAX_SEGMENTS + 1)}, "1,000 segments"),
        ({"quote": "密" * 129}, "reply segment"),
        ({"at": "\ud83d"}, "at segment"),
        ({"bot": "10002"}, "self_id is not the account"),
    ],
)
def test_a_bad_event_is_named_and_the_next_goes_on(transport, qq, caplog, fields, cause):
    qq.raw(message_event("秘密", **fields))
    qq.say("早")
    assert [raw_message.text for raw_message in transport.raw_messages(1)] == ["早"]
    [error] = wait_until(lambda: qq.errors)
    assert cause in error and cause in caplog.text
    assert "密" not in error + caplog.text


TEXT = st.text(st.characters() | st.sampled_from("\0\ud83d[],&=/-1"), max_size=8)
SCALARS = (
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT | st.sampled_from([10**400, "9" * 400])
)
JSON = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner), max_leaves=4)
KINDS = st.sampled_from(["text", "at", "reply", "image"])
KEYS = st.sampled_from(["text", "qq", "id"])
SEGMENTS = st.lists(st.fixed_dictionaries({"type": KINDS, "data": st.dictionaries(KEYS, JSON) | JSON}))
CQ = st.builds("{0}[CQ:{1},{2}={0}]".format, TEXT, KINDS, KEYS)
GOOD = message_event("早", time=NOW, message_id=1) | {
    "target_id": 2,
    "duration": 60,
    "interval": 5,
    "status": {},
}
SHAPES = [
    {},
    {"message_type": "private"},
    {"message_type": "private", "user_id": BOT},
    {"post_type": "meta_event", "meta_event_type": "heartbeat"},
    *(
        {"post_type": "notice", "notice_type": kind, "user_id": BOT}
        for kind in ("group_recall", "friend_recall", "group_ban")
    ),
]
DAMAGE = (
    st.dictionaries(st.sampled_from([*GOOD, "notice_type"]), JSON, max_size=2)
    | st.fixed_dictionaries({"message": SEGMENTS | CQ})
    | st.fixed_dictionaries({"sender": st.fixed_dictionaries({"card": JSON, "role": JSON})})
)


@settings(max_examples=500)
@given(st.sampled_from(SHAPES), DAMAGE)
def test_any_event_gives_our_own_error_or_values_that_a_database_accepts(shape, damage):
    strings = []
    with suppress(InputError):
        match parse_event(GOOD | shape | damage, ZONE):
            case MessageEvent(seen):
                strings = [seen.bot_id, seen.group_id, seen.message_id, seen.user_id, seen.sender_name]
                strings += [seen.text, seen.quote_id or "", *seen.mentions]
            case RecallEvent(bot_id, chat_id, message_id):
                strings = [bot_id, chat_id, message_id]
    assert b"\0" not in "".join(strings).encode()


@given(JSON)
def test_arbitrary_json_is_refused(value):
    with pytest.raises(InputError):
        parse_event(value, ZONE)
