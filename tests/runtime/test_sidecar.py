import json
import subprocess
import sys

import httpx
import pytest

from tests.support.live import TOKEN
from tests.support.scripted_onebot import BOT, GROUP, USER, message_event

TURN = {"bot_id": BOT, "scope": "group", "group_id": GROUP, "user_id": USER, "text": "悄悄话"}


@pytest.fixture
def live(start_live):
    return start_live()


def test_everything_but_health_needs_the_token(live):
    with httpx.Client(base_url=live.url, trust_env=False) as stranger:
        assert stranger.get("/healthz").json() == {"status": "ok"}
        for path in ("/metrics", "/docs", "/openapi.json"):
            assert stranger.get(path, headers={"Authorization": "Bearer wrong"}).status_code == 401
            assert stranger.get(path, auth=("", TOKEN)).status_code == 200
        for route in ("events", "context", "deliveries", "memories", "recall", "forget"):
            assert stranger.post(f"/v1/{route}", json=TURN, auth=("", TOKEN)).status_code == 401
            assert f"POST /v1/{route}" in live.http.get("/docs").text


def test_events_are_recorded_once_and_never_answered(both_databases, start_live):
    live = start_live()
    qq, event = live.connect(), message_event("在吗\0", at=BOT)
    assert [live.post("events", each)["stored"] for each in (event, [event])] == [1, 0]
    live.settle()
    assert (qq.sent, live.texts()) == ([], ["在吗"])


def test_a_bad_event_is_named_and_the_others_go_on(live):
    bad = message_event("悄悄话") | {"time": "soon"}
    answer = live.post(
        "events", [message_event("一"), bad, message_event("长" * 30_000), message_event("二")]
    )
    assert (answer["stored"], [error["index"] for error in answer["errors"]]) == (2, [1, 2])
    assert "time" in live.post("events", bad, 422)["detail"]


@pytest.mark.parametrize("route", ["events", "context", "memories"])
@pytest.mark.parametrize(
    "body",
    [
        b"{",
        b"\xff",
        b"[" * 100_000,
        b" " * 17_000_000,
        json.dumps(TURN | {"text": "\ud83d", "user_id": "\ud83d"}),
    ],
    ids=["cut off", "not text", "nested", "huge", "half a character"],
)
def test_a_malformed_body_is_refused(live, route, body):
    response = live.http.post(f"/v1/{route}", content=body, headers={"Content-Type": "application/json"})
    assert response.status_code in (400, 413, 422)
    assert response.json()["detail"]


def test_half_an_emoji_costs_no_message(live):
    body = json.dumps([message_event("好\ud83d"), message_event("二")])
    assert live.http.post("/v1/events", content=body).json()["stored"] == 2


@pytest.mark.parametrize("missing", ["scope", "group_id", "bot_id"])
@pytest.mark.parametrize("route", ["context", "recall", "memories"])
def test_a_request_must_say_where_it_is(live, route, missing):
    detail = live.post(route, {key: value for key, value in TURN.items() if key != missing}, 422)["detail"]
    assert missing in detail
    assert "悄悄话" not in detail


def test_a_delivery_is_stored_once_with_its_echo(live):
    turn = live.context("你好")
    assert turn | {"turn_id": ""} == {
        "turn_id": "",
        "prompt": "",
        "voice": "",
        "examples": [],
        "remainder": "",
        "sources": [],
        "reply_max_length": 40,
        "direct_reply": None,
        "automatic": False,
    }
    for _ in range(2):
        live.post("deliveries", {"turn_id": turn["turn_id"], "message_id": -5, "text": "你好呀"})
    live.post("events", message_event("你好呀", user=BOT, message_id=-5, post_type="message_sent"))
    assert live.texts() == ["你好呀"]
    live.post("deliveries", {"turn_id": "unknown", "message_id": 1, "text": "嗯"}, 404)


def test_serving_needs_no_dagster():
    code = "import sys, insight_cli.app, chat_runtime.server; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "uvicorn" in loaded
    assert "dagster" not in loaded
