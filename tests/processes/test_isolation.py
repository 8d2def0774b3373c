"""One bad row, one broken group or one failed transaction costs the other events nothing."""

from pathlib import Path

import pytest

from insight_core.base.errors import RefusedRowError
from insight_core.base.messages.matching import Source
from insight_core.base.messages.model import RawMessage
from insight_core.db.chats import get_group
from insight_core.db.recording import record
from tests.support.scripted_llm import completion
from tests.support.scripted_onebot import BOT, GROUP, USER, message_event, wait_until

POISON = "存不下的一句"


def refuse_poison(workspace):
    with workspace.store.write() as connection:
        connection.exec_driver_sql(
            f"CREATE TRIGGER refuse BEFORE INSERT ON messages WHEN new.text = '{POISON}' "
            "BEGIN SELECT RAISE(ABORT, 'refused'); END"
            if connection.dialect.name == "sqlite"
            else f"ALTER TABLE messages ADD CHECK (text <> '{POISON}')"
        )


def test_a_refused_row_is_named_to_its_sender_and_the_rest_are_stored(
    both_databases, open_workspace, serve, stored
):
    refuse_poison(open_workspace())
    server = serve()
    answer = server.http.post("/v1/events", json=[message_event(text) for text in ("前", POISON, "后")])
    assert answer.status_code == 422
    assert "refused 1 of the events" in answer.text
    assert stored() == ["前", "后"]
    assert server.metric("insight_messages_refused_total") == 1


def test_a_call_committed_before_a_refused_row_is_still_answered(open_workspace, serve, llm, write_lock):
    refuse_poison(open_workspace())
    llm.script = lambda _: completion("在呢")
    server = serve(llm.environment, mode="reply", turn__burst_seconds=0, sending__max_typing_seconds=0)
    with server.onebot() as qq:
        with write_lock():
            qq.say("先占住")
            qq.raw("not an event")
            wait_until(lambda: qq.errors and server.metric("insight_recorder_queue") == 0)
            qq.say("真的吗", quote=qq.say("我在", user=BOT))
            for group in range(40_000, 40_300):  # more chats than one transaction takes
                qq.say("路过", group=group)
            qq.say(POISON, group=50_000)
            wait_until(lambda: server.metric("insight_recorder_queue") == 303)
        assert [send.text for send in qq.wait_for_sends(1)] == ["在呢"]


def test_a_rolled_back_match_is_not_taken_for_a_repeat(open_workspace, stored):
    workspace, source = open_workspace(), Source()
    refuse_poison(workspace)

    def offer(bot_id, *texts):
        seen = [RawMessage(bot_id, GROUP, f"{bot_id}{text}", 1000, USER, "甲", text) for text in texts]
        record(workspace.store, workspace.settings, seen, source)

    offer(BOT, "早")
    with pytest.raises(RefusedRowError):
        offer("10002", "早", POISON)
    offer("10002", "早")
    assert stored() == ["早"]


@pytest.fixture
def recalling(serve, open_workspace):
    """A server, its QQ side, a stored message's id, and the lock of that message's group."""
    server, workspace = serve(), open_workspace()
    with server.onebot() as qq:
        said = qq.say("说错了")
        wait_until(lambda: server.metric("insight_messages_stored_total") == 1)
        with workspace.store.read() as connection:
            chat = get_group(connection, GROUP)
        yield server, qq, said, workspace.lock(chat)


def test_a_recall_that_waits_for_its_group_holds_up_no_recording(recalling, stored):
    _, qq, said, lock = recalling
    with lock:
        qq.recall(said)
        wait_until(lambda: stored() == [""])
        qq.say("接着聊")
        wait_until(lambda: len(stored()) == 2)
    assert stored() == ["", "接着聊"]


def test_a_recall_that_fails_is_reported_and_retried_while_recording_goes_on(recalling, stored):
    server, qq, said, lock = recalling
    in_the_way = Path(lock.lock_file)
    in_the_way.mkdir(parents=True)
    qq.recall(said)
    assert "A recall is still to be applied" in wait_until(server.faults)[0]
    assert server.http.post("/v1/events", json=message_event("接着聊")).json()["stored"] == 1
    in_the_way.rmdir()
    wait_until(lambda: not server.faults())
    assert stored() == ["", "接着聊"]
