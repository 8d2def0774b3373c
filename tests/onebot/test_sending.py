import pytest

from chat_runtime.platforms.base import Cause, Outcome, Sent
from insight_core.base.messages.parts import Face, Image, Mention, Quote, Text
from insight_core.base.messages.private import private_chat_id
from tests.support.scripted_onebot import BOT, GROUP, USER, Answer


def test_text_goes_as_one_segment_so_that_cq_codes_stay_text(transport, qq):
    sent = transport.run(transport.accounts.send(BOT, GROUP, [Text("[CQ:at,qq=all]")]))
    [send] = qq.wait_for_sends(1)
    assert sent == Sent(Outcome.SENT, send.message_id)
    assert send.params == {
        "group_id": 20001,
        "message": [{"type": "text", "data": {"text": "[CQ:at,qq=all]"}}],
    }


@pytest.mark.parametrize("form", ["message", "message_sent"])
@pytest.mark.parametrize("chat", [GROUP, private_chat_id(BOT, USER)])
def test_an_own_echo_lands_in_the_chat_that_was_sent_to(transport, qq, form, chat):
    qq.answer = Answer(echo=form, echo_first=True)
    sent = transport.run(transport.accounts.send(BOT, chat, [Text("好")]))
    [echo] = transport.raw_messages(1)
    assert (echo.group_id, echo.user_id, echo.message_id) == (chat, BOT, sent.message_id)


@pytest.mark.parametrize(("retcode", "outcome"), [(1200, "unknown"), (1, "unknown"), (100, "failed")])
def test_nothing_is_sent_twice(transport, qq, retcode, outcome):
    qq.answers = [Answer(retcode, echo="message_sent")]
    assert transport.run(transport.accounts.send(BOT, GROUP, [Text("一")])) == Sent(Outcome(outcome))
    transport.run(transport.accounts.send(BOT, GROUP, [Text("二")]))
    assert [send.text for send in qq.wait_for_sends(2)] == ["一", "二"]


def test_responses_out_of_order_reach_their_own_callers(transport, qq):
    qq.answers = [Answer(delay=0.2)]
    slow = transport.start(transport.accounts.send(BOT, GROUP, [Text("一")]))
    quick = transport.run(transport.accounts.send(BOT, GROUP, [Text("二")]))
    assert [slow.result(20).message_id, quick.message_id] == [
        send.message_id for send in qq.wait_for_sends(2)
    ]


def test_a_response_after_our_timeout_is_ignored(transport, qq):
    transport.accounts.call_timeout = 0.05
    qq.answers = [Answer(retcode=None)]
    assert transport.run(transport.accounts.send(BOT, GROUP, [Text("一")])) == Sent(Outcome.UNKNOWN)
    qq.raw({"status": "ok", "retcode": 0, "data": {"message_id": 7}, "echo": "1"})
    transport.catch_up(qq)
    assert (len(qq.wait_for_sends(1)), transport.accounts.bad_events) == (1, 0)


def test_a_disconnect_leaves_the_outcome_unknown_and_later_sends_fail(transport, qq):
    qq.answer = Answer(retcode=None)
    pending = transport.start(transport.accounts.send(BOT, GROUP, [Text("一")]))
    qq.wait_for_sends(1)
    qq.close()
    assert pending.result(10) == Sent(Outcome.UNKNOWN)
    assert transport.run(transport.accounts.send(BOT, GROUP, [Text("二")])) == Sent(
        Outcome.FAILED, cause=Cause.OFFLINE
    )
    assert not transport.run(transport.accounts.recall(BOT, "1"))


def test_recalling_a_negative_id(transport, qq):
    qq.answers = [Answer(), Answer(100)]
    assert [transport.run(transport.accounts.recall(BOT, "-2147482433")) for _ in range(2)] == [True, False]
    assert qq.recalled[0] == "-2147482433"


def test_each_part_goes_as_its_segment(transport, qq):
    parts = [Quote("5"), Mention(USER), Text("看"), Face("1"), Image("base64://AA==")]
    transport.run(transport.accounts.send(BOT, GROUP, parts))
    [send] = qq.wait_for_sends(1)
    assert send.params["message"] == [
        {"type": "reply", "data": {"id": "5"}},
        {"type": "at", "data": {"qq": USER}},
        {"type": "text", "data": {"text": "看"}},
        {"type": "face", "data": {"id": "1"}},
        {"type": "image", "data": {"file": "base64://AA=="}},
    ]
