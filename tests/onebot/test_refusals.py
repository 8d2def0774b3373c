"""What a failed send's response means. The wordings are model-written."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chat_runtime.platforms.base import Cause, Outcome, Sent
from chat_runtime.platforms.onebot.calls import sent_from
from insight_core.base.messages.parts import Text

TIMEOUT = "Timeout: NTEvent serviceAndMethod:NodeIKernelMsgService/sendMsg EventRet:\n"


def read(text="好", retcode=1200, **fields):
    return sent_from({"status": "failed", "retcode": retcode, **fields}, [Text(text)])


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ("Error: 当前处于被禁言状态", Cause.MUTED),
        ("BOT_MUTED", Cause.MUTED),
        (TIMEOUT + '{"errMsg": "全员禁言中"}', Cause.MUTED),
        ("可能被禁言或风控", Cause.MUTED),
        ("bot is not in this group", Cause.NOT_IN_GROUP),
        ("该群已解散", Cause.NOT_IN_GROUP),
        ("发送失败，请先添加对方为好友", Cause.NOT_FRIEND),
        ("群主已禁止群成员临时会话", Cause.TEMPORARY_SESSION),
        ("本群每分钟只能发5条消息", Cause.RATE_LIMITED),
        ("账号存在风险", Cause.RISK_CONTROL),
        ("the account is frozen", Cause.RISK_CONTROL),
        ("登录已失效", Cause.OFFLINE),
        ("TypeError: the list is immutable", None),
    ],
)
def test_an_exception_is_a_failure_with_its_cause(message, cause):
    assert read(message=message) == Sent(Outcome.FAILED, cause=cause)


def test_go_cqhttp_explains_in_another_field():
    assert read(retcode=100, msg="SEND_MSG_API_ERROR", wording="账号可能被风控").cause is Cause.RISK_CONTROL


def test_our_own_words_in_the_explanation_are_no_reason():
    assert read("小心被风控", message='invoke timeout: {"content": "小心被风控"}') == Sent(Outcome.UNKNOWN)


@given(st.none() | st.text() | st.integers() | st.lists(st.text()), st.integers().filter(bool) | st.text())
def test_no_failure_is_taken_for_a_delivery(message, retcode):
    sent = read(retcode=retcode, message=message)
    assert (sent.outcome is Outcome.SENT, sent.message_id) == (False, None)
