"""A real `insight serve` is killed, stopped, flooded and cut off from its database."""

import itertools
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest

from tests.support.scripted_onebot import BOT, GROUP, PATIENCE, USER, message_event, wait_until

CONTEXT = {"bot_id": BOT, "scope": "group", "group_id": GROUP, "user_id": USER, "text": "在吗"}


def lines(count):
    return [f"第{number}句" for number in range(count)]


def say_all(qq, texts):
    for text in texts:
        qq.say(text)


def test_what_was_acknowledged_survives_a_kill(both_databases, serve, stored):
    server, acknowledged = serve(), []

    def post(sender):
        with suppress(httpx.TransportError):
            for turn in range(2000):
                texts = [f"{sender}号第{turn}批{line}" for line in lines(5)]
                answer = server.http.post("/v1/events", json=[message_event(text) for text in texts])
                assert answer.json()["stored"] == len(texts)
                acknowledged.extend(texts)

    with ThreadPoolExecutor() as threads:
        posting = threads.map(post, range(3))
        wait_until(lambda: len(acknowledged) >= 300)
        server.process.kill()
        list(posting)
    assert set(acknowledged) <= set(stored())


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send these to one process")
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_stopping_drains_the_queue(serve, stored, write_lock, stop):
    server = serve()
    with server.onebot() as qq, write_lock():
        say_all(qq, lines(500))
        qq.raw("not an event")  # its refusal shows that all before it were read
        wait_until(lambda: qq.errors)
        server.process.send_signal(stop)
        assert qq.closed.wait(PATIENCE)
        assert stored() == []
    assert server.process.wait(PATIENCE) == 0
    assert stored() == lines(500)


def test_a_full_queue_slows_the_reader_and_drops_nothing(serve, stored, write_lock):
    server = serve(serve__queue_size=10)
    with server.onebot() as qq, ThreadPoolExecutor() as threads:
        with write_lock():
            sending = threads.submit(lambda: (say_all(qq, lines(500)), qq.raw("not an event")))
            wait_until(lambda: server.metric("insight_recorder_queue") == 10)
            assert qq.errors == []
        sending.result()
        wait_until(lambda: qq.errors and server.metric("insight_messages_stored_total") == 500)
    assert stored() == lines(500)


def test_a_postgresql_restart_loses_no_socket_event(postgres, monkeypatch, serve, stored):
    monkeypatch.setenv("INSIGHT_DATABASE_URL", postgres.new_database())
    server, texts = serve(), lines(1500)
    with server.onebot() as qq:
        say_all(qq, texts[:500])
        postgres.control("stop")
        try:
            say_all(qq, texts[500:1000])
            wait_until(server.faults)
        finally:
            postgres.control("start")
        say_all(qq, texts[1000:])
        wait_until(lambda: stored()[-1:] == texts[-1:] and not server.faults())
    assert stored() == texts


def test_handshakes_and_context_go_on_while_another_process_holds_the_write_lock(serve, write_lock):
    server = serve(serve__queue_size=10)
    with server.onebot() as qq, write_lock():
        say_all(qq, lines(50))
        wait_until(lambda: server.metric("insight_recorder_queue") == 10)
        with server.onebot("10002"):
            wait_until(lambda: server.metric("insight_accounts_connected") == 2)
        assert server.http.post("/v1/context", json=CONTEXT).status_code == 200


def test_handshakes_and_context_go_on_during_a_flood(serve):
    server, answered = serve(), threading.Event()
    with server.onebot() as qq, ThreadPoolExecutor() as threads:
        texts = itertools.takewhile(lambda _: not answered.is_set(), lines(200_000))
        flood = threads.submit(say_all, qq, texts)
        try:
            wait_until(lambda: server.metric("insight_messages_stored_total"))
            with server.onebot("10002"):
                assert server.http.post("/v1/context", json=CONTEXT).status_code == 200
            assert not flood.done()
        finally:
            answered.set()
        flood.result()
