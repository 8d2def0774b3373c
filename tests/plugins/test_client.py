"""The plugins' shared client, against a real sidecar and against a scripted one that misbehaves."""

import asyncio
import logging
import threading
from contextlib import aclosing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugins.astrbot_plugin_group_insight.group_insight_client import (
    Settings,
    SettingsError,
    Sidecar,
    outbox,
    trouble,
)
from plugins.astrbot_plugin_group_insight.group_insight_client.onebot import Chat
from tests.processes.conftest import TOKEN
from tests.support.scripted_llm import Response, ScriptedLlm
from tests.support.scripted_onebot import GROUP, PATIENCE, USER, message_event, wait_until

CONTEXT = {"turn_id": "t", "prompt": "块", "direct_reply": None}
HELLO = message_event("秘密的话")


@pytest.fixture
def scripted():
    with ScriptedLlm(lambda _: Response(CONTEXT)) as server:
        server.url = server.base_url.removesuffix("/v1")
        yield server


@pytest.fixture
def run(clock, monkeypatch):
    """Runs a host's coroutine with a client, and then closes the client, which empties its queue."""
    monkeypatch.setattr(trouble, "FIRST_PAUSE", 0.01)

    def run_host(host, url, timeout=PATIENCE):
        async def main():
            client = Sidecar(Settings(TOKEN, url, timeout), logging.getLogger("host"), clock)
            async with aclosing(client):
                return await host(client)

        return asyncio.run(main())

    return run_host


async def ask(client, event=HELLO):
    return await client.open_turn(event, "秘密的话")


def forwarding(events, until):
    async def host(client):
        for event in events:
            client.forward(event)
        await asyncio.to_thread(wait_until, until)

    return host


def forwarded(server):
    return [event["message_id"] for request in server.requests for event in request.body]


def test_a_turn_through_the_real_sidecar(run, serve, stored, reported, caplog):
    async def host(client):
        for event in (HELLO, message_event("坏的", message_type="?"), message_event("半个\ud83d")):
            client.forward(event)
        turn = await client.open_turn(HELLO, "长" * 30_000)
        client.delivered(turn, [{"type": "text", "data": {"text": "好的"}}], {"message_id": -7})
        await asyncio.to_thread(wait_until, reported)
        assert not turn.is_automatic
        assert (await client.open_turn(HELLO, "[自动回复]我现在不方便")).is_automatic

    run(host, f"http://127.0.0.1:{serve().port}")
    assert stored() == ["秘密的话", "半个?", "好的"]
    assert reported() == {"-7": "provider"}
    assert "refused malformed events" in caplog.text


def test_each_part_of_the_guidance_goes_to_its_place(run, scripted):
    parts = {"voice": "声", "examples": [{"trigger": '问"', "reply": "答"}], "remainder": "余"}
    scripted.script = lambda _: Response(CONTEXT | parts | {"prompt": "声\n\n余\n\n例"})
    guidance, earlier = run(ask, scripted.url).guidance, [{"role": "assistant", "content": "旧"}]
    system, history, trigger, reply, last = guidance.messages("话", persona="人设", history=earlier)
    assert (system, [history]) == ({"role": "system", "content": "人设\n\n声"}, earlier)
    assert trigger["content"].endswith('"问\\""')
    assert reply == {"role": "assistant", "content": "答"}
    assert (last["content"][0], last["content"][-1]) == ("话", "余")
    assert guidance.closing(after_example_turns=False) == "余\n\n例"


def test_a_prompt_that_comes_without_parts_is_not_lost(run, scripted):
    assert run(ask, scripted.url).guidance.messages("话") == [{"role": "user", "content": "话\n\n块"}]


def test_scope_comes_from_the_message_type_alone(run, scripted):
    run(lambda client: ask(client, message_event("悄悄", group=None, group_id=int(GROUP))), scripted.url)
    assert run(lambda client: ask(client, message_event("频道", message_type="guild")), scripted.url) is None
    [request] = scripted.requests
    assert (request.body["scope"], request.body["group_id"]) == ("private", None)


@pytest.mark.parametrize(
    ("action", "params", "chat"),
    [
        ("send_group_msg", {"group_id": 1}, Chat("group", "1")),
        ("send_msg", {"group_id": 1, "user_id": USER}, Chat("group", "1")),
        ("send_msg", {"message_type": "private", "group_id": 1, "user_id": USER}, Chat("private", USER)),
        ("send_private_msg", {"group_id": 1, "user_id": USER}, Chat("private", USER)),
        ("set_group_ban", {"group_id": 1}, None),
    ],
)
def test_where_a_call_sends(action, params, chat):
    assert Chat.sent_to(action, params) == chat


def test_a_hanging_sidecar_costs_one_turn_in_each_pause(run, scripted, clock, caplog):
    answering = threading.Event()
    scripted.script = lambda _: answering.wait(PATIENCE) and Response(CONTEXT)

    async def host(client):
        for _pause in range(2):
            assert await ask(client) is None
            assert await asyncio.gather(*(ask(client) for _ in range(20))) == [None] * 20
            clock.now += trouble.LONGEST_PAUSE
        answering.set()
        return await ask(client)

    caplog.set_level(logging.INFO, "host")
    assert run(host, scripted.url, timeout=1).guidance.prompt == "块"
    assert len(scripted.requests) == 3
    assert [record.message for record in caplog.records if record.name == "host"] == [
        "Group Insight: asking for context is paused: the sidecar did not answer within 1 s.",
        "Group Insight: asking for context has resumed.",
    ]


def test_pauses_double_to_a_limit_and_admit_one_caller_each(clock):
    outage, pauses = trouble.Outage("it", logging.getLogger("host"), clock), []
    for _ in range(7):
        outage.failed("one cause")
        outage.failed("a request that was under way too")
        pauses.append(outage.pause)
        clock.now += outage.pause
        assert [outage.admits(), outage.admits()] == [True, False]
    assert pauses == [2, 4, 8, 16, 32, 60, 60]


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (Response({"detail": TOKEN}, 401), "does not accept the token"),
        (Response({"detail": "秘密的话"}, 422), "status 422"),
        (Response({}, 404), "status 404"),
        (Response(b"<html>"), "check the url"),
        (Response({"prompt": 1}), "check the url"),
    ],
)
def test_a_bad_answer_gives_no_context_and_one_clean_warning(run, scripted, caplog, response, cause):
    async def host(client):
        return [await ask(client) for _ in range(3)]

    scripted.script = lambda _: response
    assert run(host, scripted.url) == [None] * 3
    [warning] = caplog.messages
    assert cause in warning
    assert TOKEN not in warning
    assert "秘密" not in warning


def test_events_go_in_batches_in_order_and_again_after_a_failure(run, scripted):
    statuses = [503]
    scripted.script = lambda _: Response({}, statuses.pop() if statuses else 200)
    events = [message_event("话", message_id=number) for number in range(600)]
    heartbeat = {"post_type": "meta_event", "meta_event_type": "heartbeat"}
    run(forwarding([heartbeat, *events], lambda: len(scripted.requests) == 3), scripted.url)
    assert [len(request.body) for request in scripted.requests] == [500, 500, 100]
    assert forwarded(scripted)[500:] == list(range(600))


def test_a_refused_batch_does_not_hold_up_the_next(run, scripted):
    scripted.script = lambda _: Response({}, 422)
    events = [message_event("话", message_id=number) for number in range(501)]
    run(forwarding(events, lambda: len(scripted.requests) == 2), scripted.url)
    assert forwarded(scripted) == list(range(501))


def test_a_full_queue_drops_its_oldest_events(run, scripted, caplog):
    text = "x" * (outbox.MAX_QUEUED_BYTES // 4)
    events = [message_event(text, message_id=number) for number in range(6)]
    run(forwarding([*events, message_event(text * 4)], lambda: scripted.requests), scripted.url)
    assert forwarded(scripted) == [3, 4, 5]
    assert caplog.text.count("the queue is full") == 1


def test_closing_gives_up_on_a_sidecar_that_stays_unavailable(run, scripted, caplog):
    scripted.script = lambda _: Response({}, 503)
    run(forwarding([HELLO], lambda: scripted.requests), scripted.url)
    assert "stopping with events" in caplog.text


def test_a_loopback_sidecar_is_never_reached_through_a_proxy(run, scripted, llm, monkeypatch):
    for name in ("http_proxy", "all_proxy"):
        monkeypatch.setenv(name, llm.base_url)
    monkeypatch.setenv("no_proxy", "")
    assert run(ask, scripted.url).guidance.prompt == "块"
    assert not llm.requests


@pytest.mark.parametrize(
    ("form", "named"),
    [
        ({"token": ""}, "token"),
        ({"token": "secret\nsecret"}, "token"),
        ({"url": "127.0.0.1:8080"}, "url"),
        ({"url": "http://me:secret@127.0.0.1"}, "url"),
        ({"url": "http://127.0.0.1:99999"}, "url"),
        ({"timeout": -1}, "timeout"),
    ],
)
def test_a_bad_setting_is_named_and_not_shown(form, named):
    with pytest.raises(SettingsError, match=named) as raised:
        Settings.from_form(**{"token": "secret", **form})
    assert "secret" not in str(raised.value)


@given(st.text(), st.sampled_from(["", "http://", "https://["]))
def test_any_url_is_taken_or_refused_clearly(text, start):
    try:
        settings = Settings(TOKEN, start + text)
    except SettingsError as error:
        assert "url" in str(error)
    else:
        assert TOKEN not in repr(settings)
