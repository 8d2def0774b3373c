"""What real providers send, over a real socket."""

import asyncio
import time
from email.utils import formatdate

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import select

from insight_core.base.errors import Denied, Filtered, Rejected, Unavailable, UnusableAnswer
from insight_core.db.schema.llm import llm_usage
from insight_core.llm import Prompt, Purpose, json_object
from insight_core.llm.answers import without_reasoning
from insight_core.llm.client import RoleMessage
from tests.support.scripted_llm import Response, completion

ANSWER = '{"a": 1}'


@pytest.fixture
def workspace(open_workspace, llm):
    return open_workspace(llm=llm.settings)


def ask(workspace):
    async def once():
        async with workspace.gate() as gate:
            return await gate.ask(Purpose.LABEL, Prompt("system", "user", 100, json=True), "1")

    return json_object(asyncio.run(once()))


def test_earlier_turns_go_between_the_system_and_the_user_message(workspace, llm):
    llm.script = lambda request: completion(ANSWER)
    earlier = [RoleMessage("user", "早"), RoleMessage("assistant", "早啊")]

    async def once():
        async with workspace.gate() as gate:
            await gate.ask(Purpose.LABEL, Prompt("system", "在吗", 100, earlier=earlier), "1")

    asyncio.run(once())
    assert llm.requests[0].body["messages"] == [
        {"role": "system", "content": "system"},
        {"role": "user", "content": "早"},
        {"role": "assistant", "content": "早啊"},
        {"role": "user", "content": "在吗"},
    ]


def usage(workspace):
    with workspace.store.read() as connection:
        return connection.execute(select(llm_usage)).one()


def error(status, message="", code=None, **headers):
    return Response({"error": {"message": f"{message} PRIVATE", "code": code}}, status, headers)


@pytest.mark.parametrize(
    "response",
    [
        completion(ANSWER, reasoning_content='{"a": 2}'),
        completion(ANSWER, reasoning='{"a": 2}'),
        completion('<think>{"a": 2}</think>' + ANSWER),
        completion('{"a": 2}</think>\n' + ANSWER),
        completion(ANSWER + '<think>{"a": 2}'),
        completion(f"Here:\n```json\n{ANSWER}\n```"),
        Response({"choices": [{"message": {"content": ANSWER}}]}),
        Response(completion(ANSWER).body | {"usage": {"prompt_tokens": None, "prompt_tokens_details": None}}),
    ],
)
def test_the_answer_is_found_in_its_wrapping(workspace, llm, response):
    llm.script = lambda _: response
    assert ask(workspace) == {"a": 1}


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        (completion(None, reasoning_content=ANSWER), UnusableAnswer),
        (completion(""), UnusableAnswer),
        (completion("<think>" + ANSWER), UnusableAnswer),
        (completion('{"items": [{"id": "p1"}, {"i', "length"), UnusableAnswer),
        (completion("", "content_filter"), Filtered),
        (error(400, "Content Exists Risk", "invalid_request_error"), Filtered),
        (error(400, code="data_inspection_failed"), Filtered),
        (error(400, "input: 我余额不足了", "DataInspectionFailed"), Filtered),
        (error(400, code="Arrearage"), Denied),
        (error(402), Denied),
        (error(401), Denied),
        (error(404), Denied),
        (error(400), Rejected),
        (error(429), Unavailable),
        (Response({"message": "PRIVATE", "data": None}, 429), Unavailable),
        (Response(b"<html>PRIVATE</html>", 502), Unavailable),
        (Response(b""), Unavailable),
    ],
)
def test_a_failure_is_classified_and_charged_and_quotes_nothing(workspace, llm, response, expected):
    llm.script = lambda _: response
    with pytest.raises(expected) as raised:
        ask(workspace)
    assert "PRIVATE" not in str(raised.value)
    assert usage(workspace).requests == 1


def test_retry_after_is_read_as_seconds_or_a_date(workspace, llm):
    def hint(value):
        llm.script = lambda _: error(429, **{"Retry-After": value})
        with pytest.raises(Unavailable) as raised:
            ask(workspace)
        return raised.value.retry_after

    assert [hint("7"), hint(formatdate(0, usegmt=True)), hint("soon")] == [7, 0, None]


def test_endless_blank_lines_meet_a_total_deadline(open_workspace, llm):
    def blank_lines():
        while True:
            time.sleep(0.02)
            yield b"\n"

    llm.script = lambda _: Response(blank_lines())
    with pytest.raises(Unavailable, match="no answer within"):
        ask(open_workspace(llm=llm.settings | {"timeout_seconds": 0.3}))


def test_a_refused_json_mode_is_dropped_and_both_requests_are_charged(workspace, llm):
    llm.script = lambda request: (
        error(400, "response_format is unavailable")
        if "response_format" in request.body
        else completion(ANSWER)
    )
    assert ask(workspace) == {"a": 1}
    assert usage(workspace).requests == len(llm.requests) == 2


def test_the_tokens_of_an_empty_answer_are_recorded(workspace, llm):
    llm.script = lambda _: completion("")
    with pytest.raises(UnusableAnswer):
        ask(workspace)
    row = usage(workspace)
    assert (row.purpose, row.group_id, row.prompt_tokens, row.completion_tokens) == ("label", "1", 100, 20)


@given(st.text(), st.sampled_from(["<think>{}</think>ok", "{}</think>ok", "ok<think>{}"]))
def test_reasoning_never_reaches_the_answer(reasoning, shape):
    assert without_reasoning(shape.format(reasoning)) == "ok"
