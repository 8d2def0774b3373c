import asyncio
import logging

import pytest

from chat_runtime.platforms.base import Outcome
from chat_runtime.platforms.onebot import MAX_EVENT_BYTES, run_forward
from insight_core.base.errors import SettingsError
from insight_core.base.messages.parts import Text
from tests.support.scripted_onebot import BOT, GROUP, ScriptedOneBotServer, wait_until


@pytest.fixture
def dial(transport):
    """Starts a forward connection, and returns the list of the delays that it asks for."""
    running = []

    def start(url, token):
        delays = []

        async def sleep(seconds):
            delays.append(seconds)
            await asyncio.sleep(0.01)

        running.append(transport.start(run_forward(transport.accounts, url, token, sleep=sleep)))
        return delays

    yield start
    assert all(task.cancel() for task in running)


@pytest.mark.parametrize("lifecycle", [True, False])
def test_it_learns_the_account_then_reads_and_sends(transport, dial, lifecycle):
    with ScriptedOneBotServer("key", lifecycle=lifecycle) as qq:
        dial(qq.url, "key")
        wait_until(lambda: transport.accounts.is_connected(BOT))
        qq.wait_for_connections()
        qq.raw("x" * 2 * MAX_EVENT_BYTES)
        transport.catch_up(qq)
        assert transport.run(transport.accounts.send(BOT, GROUP, [Text("早")])).outcome is Outcome.SENT
        assert (transport.accounts.bad_events, qq.errors, qq.connections) == (1, [], 1)


def test_a_1403_frame_keeps_the_backoff_growing_until_a_connection_works(transport, dial, caplog):
    caplog.set_level(logging.DEBUG)
    with ScriptedOneBotServer("another") as qq:
        delays = dial(f"{qq.url}/?access_token=s3cret", "s3cret")
        wait_until(lambda: len(delays) >= 8)
        assert delays[:8] == [1, 2, 4, 8, 16, 32, 60, 60]
        qq.token = "s3cret"
        qq.wait_for_connections()
        qq.drop()
        qq.wait_for_connections(2)
        transport.catch_up(qq)
        assert delays[-1] == 1
    ours = "\n".join(record.getMessage() for record in caplog.records if record.name != "websockets.server")
    assert "the access token was refused" in ours and "s3cret" not in ours


def test_it_keeps_trying_when_the_handshake_is_refused(transport, dial, caplog):
    delays = dial(f"ws://127.0.0.1:{transport.port}/onebot/v11/ws", "wrong")
    wait_until(lambda: len(delays) >= 2)
    assert "HTTP 403" in caplog.text


def test_forward_and_reverse_connections_do_not_evict_each_other(transport, dial, qq):
    with ScriptedOneBotServer("key") as server:
        delays = dial(server.url, "key")
        server.wait_for_connections()
        transport.catch_up(server)
        transport.catch_up(qq)
        assert (delays, qq.closed.is_set()) == ([], False)


def test_a_bad_address_is_an_error_that_does_not_quote_it(transport):
    with pytest.raises(SettingsError, match="must look like") as raised:
        transport.run(run_forward(transport.accounts, "127.0.0.1?access_token=s3cret", ""))
    assert "s3cret" not in str(raised.value)
