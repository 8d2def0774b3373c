import asyncio
import logging

import pytest
from websockets.exceptions import InvalidStatus

from chat_runtime.platforms.base import Outcome
from chat_runtime.platforms.onebot import MAX_EVENT_BYTES
from chat_runtime.platforms.onebot.link import MAX_ERRORS_IN_A_ROW
from insight_core.base.messages.parts import Text
from tests.support.scripted_onebot import BOT, GROUP, USER, wait_until


@pytest.mark.parametrize(
    "options",
    [
        {"scheme": "Token"},
        {"scheme": "bEaReR"},
        {"path": "/onebot/v11/ws/"},
        {"token": "", "path": "/onebot/v11/ws?access_token=s3cret-token"},
    ],
)
def test_ways_to_give_the_token(transport, caplog, options):
    caplog.set_level(logging.INFO)
    transport.connect(**options)
    assert transport.accounts.connected == {BOT}
    assert "[accepted]" in caplog.text and transport.token not in caplog.text


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"token": "wrong"}, "token is wrong"),
        ({"token": None, "path": "/onebot/v11/ws?access_token=%E9%94%99"}, "token is wrong"),
        ({"token": ""}, "no access token"),
        ({"token": None}, "no access token"),
        ({"scheme": "Basic"}, "no access token"),
        ({"bot_id": "../1"}, "X-Self-ID must be"),
        ({"role": "Both"}, "X-Client-Role must be"),
    ],
)
def test_refused_at_the_handshake(transport, caplog, options, cause):
    with pytest.raises(InvalidStatus, match="403"):
        transport.connect(**options)
    assert cause in caplog.text and transport.accounts.health() == {}


def test_each_new_connection_replaces_the_last_and_events_fire_once(transport):
    *stale, newest = [transport.connect() for _ in range(20)]
    assert all(peer.closed.wait(20) for peer in stale)
    newest.say("早")
    assert transport.run(transport.accounts.send(BOT, GROUP, [Text("早")])).outcome is Outcome.SENT
    assert (len(transport.events), len(newest.wait_for_sends(1)), transport.problems()) == (1, 1, {BOT: None})


def test_separate_api_and_event_connections(transport):
    events = transport.connect(role="Event")
    assert transport.problems() == {BOT: "the API connection is missing"}
    assert not transport.accounts.is_connected(BOT)
    api = transport.connect(role="API")
    transport.catch_up(events)
    transport.run(transport.accounts.send(BOT, GROUP, [Text("早")]))
    assert (len(api.wait_for_sends(1)), events.sent, transport.problems()) == (1, [], {BOT: None})


def test_two_accounts_each_see_a_message_and_send_their_own(transport, qq):
    other = transport.connect(bot_id="10002")
    ids = {peer.bot_id: peer.say("早") for peer in (qq, other)}
    assert {seen.bot_id: seen.message_id for seen in transport.raw_messages(2)} == ids
    transport.run(transport.accounts.send("10002", GROUP, [Text("早")]))
    assert (len(other.wait_for_sends(1)), qq.sent) == (1, [])


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        pytest.param("{秘密", "not valid JSON", id="cut"),
        pytest.param("", "not valid JSON", id="empty"),
        pytest.param(b'"\xff\xff"', "not valid UTF-8", id="bytes"),
        pytest.param("[]", "must be a JSON object", id="array"),
        pytest.param("{}", "post_type is missing", id="bare"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
        pytest.param("密" * (MAX_EVENT_BYTES // 2), "too large", id="wide"),
        pytest.param("x" * 20 * MAX_EVENT_BYTES, "too large", id="huge"),
    ],
)
def test_a_bad_frame_gets_one_error_though_the_peer_answers_it(transport, qq, caplog, frame, cause):
    qq.raw(frame)
    wait_until(lambda: qq.errors)
    transport.catch_up(qq)
    assert (len(qq.errors), transport.accounts.bad_events) == (1, 1)
    assert cause in qq.errors[0] and cause in caplog.text and "密" not in caplog.text


def test_a_flood_of_bad_frames_fills_neither_log_nor_socket(transport, qq, caplog, clock):
    for _ in range(500):
        qq.raw("{")
    transport.catch_up(qq)
    wait_until(lambda: len(qq.errors) == MAX_ERRORS_IN_A_ROW)
    assert (len(caplog.records), transport.accounts.bad_events) == (1, 500)
    clock.now += 60
    qq.raw("{")
    wait_until(lambda: len(qq.errors) == MAX_ERRORS_IN_A_ROW + 1)
    assert "499 earlier errors" in caplog.text


def test_a_full_recorder_slows_the_reader_and_loses_nothing_even_across_a_reconnect(transport, qq):
    transport.room.clear()
    ids = [qq.say("早") for _ in range(50)]
    transport.wait_for(1)
    transport.run(asyncio.sleep(0.05))
    assert len(transport.events) == 1
    transport.loop.call_soon_threadsafe(transport.room.set)
    transport.connect()
    assert [seen.message_id for seen in transport.raw_messages(50)] == ids


def test_health_follows_heartbeats(transport, qq, clock):
    clock.now += 3600
    assert transport.problems() == {BOT: None}
    qq.heartbeat(interval=30, online=False)
    wait_until(lambda: transport.problems() == {BOT: "reported offline"})
    qq.heartbeat(interval=30)
    wait_until(lambda: transport.problems() == {BOT: None})
    clock.now += 91
    assert transport.problems() == {BOT: "heartbeats stopped"}
    qq.close()
    wait_until(lambda: transport.problems() == {BOT: "disconnected"})
    transport.connect()
    assert transport.problems() == {BOT: None}


def test_mutes(transport, qq, clock):
    def muted_after(seconds, **options):
        qq.mute(seconds, **options)
        transport.catch_up(qq)
        return transport.rests.cause(BOT, GROUP) == "muted"

    assert not muted_after(600, user=USER)
    assert not muted_after(600, group="20002")
    assert muted_after(600)
    assert muted_after(0, user=0)
    clock.now += 600
    assert transport.rests.cause(BOT, GROUP) is None
    assert muted_after(-1, user=0)
    assert muted_after(0)
    assert not muted_after(0, user=0)
