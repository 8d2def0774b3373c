"""A model for each purpose, and the fallback."""

import asyncio

import pytest

from insight_core.admin.health.rules import dead_endpoints
from insight_core.base.errors import Filtered, Unavailable
from insight_core.base.settings import Settings, load_settings
from insight_core.base.settings.llm import LlmSettings
from insight_core.llm import Prompt, Purpose
from insight_core.llm.report import spending_on
from tests.support.scripted_llm import Response, ScriptedLlm, completion

MAIN = {"base_url": "https://api.example/v1", "model": "main", "api_key": "sk-main"}
PRICES = {"input": 1, "output": 0}


@pytest.fixture
def other():
    with ScriptedLlm(lambda _: completion("备用")) as endpoint:
        yield endpoint


def ask(workspace, purpose=Purpose.CHAT):
    async def once():
        async with workspace.gate() as gate:
            return await gate.ask(purpose, Prompt("system", "user", 100), "1")

    return asyncio.run(once())


def costs(workspace):
    with workspace.store.read() as connection:
        used = spending_on(connection, workspace.today()).by_purpose
    return {purpose: each.cost for purpose, each in used.items() if each.requests}


def sent(endpoint):
    return [(each.body["model"], each.headers.get("Authorization")) for each in endpoint.requests]


def test_each_purpose_has_its_model_key_and_prices(open_workspace, llm, other):
    llm.script = lambda _: completion("好")
    purposes = {
        "decision": {"model": "small", "prices": {"input": 2, "output": 0}},
        "label": {"base_url": other.base_url, "prices": {"input": 0, "output": 0}},
        "memory": {"base_url": other.base_url, "model": "long", "api_key": "sk-other", "prices": PRICES},
    }
    budget = {"prices": {"input": 5, "output": 0}, "daily_money": 10}
    workspace = open_workspace(llm=llm.settings | purposes, budget=budget)
    for purpose in (Purpose.CHAT, Purpose.DECISION, Purpose.LABEL, Purpose.MEMORY, Purpose.LEXICON):
        ask(workspace, purpose)
    assert sent(llm) == [(model, "Bearer sk-test-key") for model in ("scripted", "small", "scripted")]
    assert sent(other) == [("scripted", None), ("long", "Bearer sk-other")]
    assert costs(workspace) == {"chat": 500, "decision": 200, "label": 0, "memory": 100, "lexicon": 500}


@pytest.mark.parametrize(
    ("url", "key"),
    [
        ("https://API.example:443/beta", "sk-main"),
        ("http://api.example/v1", ""),
        ("https://api.example:8443/v1", ""),
        ("https://api.example.test/v1", ""),
    ],
)
def test_the_main_key_stays_at_its_host(url, key):
    assert LlmSettings(**MAIN, label={"base_url": url}).endpoint("label").api_key.get_secret_value() == key


@pytest.mark.parametrize(
    ("settings", "says"),
    [
        ({"llm": MAIN | {"label": {"api_key": "sk-other"}}}, "needs a base_url"),
        ({"llm": {"label": MAIN}}, "llm.label needs a main model"),
        ({"llm": MAIN | {"vision": {"base_url": MAIN["base_url"]}}}, "llm.vision.model"),
        (
            {"llm": MAIN | {"chat": {"model": "dear"}}, "budget": {"prices": PRICES, "daily_money": 1}},
            "needs llm.chat.prices",
        ),
    ],
)
def test_a_model_that_is_half_set_is_an_error(settings, says):
    with pytest.raises(ValueError, match=says):
        Settings(**settings)


def test_vision_and_the_fallback_have_no_default(home, monkeypatch):
    monkeypatch.setenv("INSIGHT_LLM__BASE_URL", MAIN["base_url"])
    monkeypatch.setenv("INSIGHT_LLM__MODEL", "main")
    monkeypatch.setenv("INSIGHT_LLM__LABEL__MODEL", "small")
    models = {use: each.model for use, each in load_settings(home).llm.endpoints.items()}
    assert models == dict.fromkeys(["chat", "decision", "memory", "lexicon"], "main") | {"label": "small"}


@pytest.mark.parametrize(
    ("host", "seconds"),
    [
        *((host, [180, 900]) for host in ("127.0.0.1", "[::1]", "192.168.1.5", "ollama", "nas.local")),
        ("api.example", [90, 300]),
    ],
)
def test_timeouts_allow_for_a_local_model_unless_they_are_set(host, seconds):
    def timeouts(**given):
        settings = LlmSettings(base_url=f"http://{host}/v1", model="m", **given)
        return [settings.endpoint(purpose).timeout_seconds for purpose in (Purpose.CHAT, Purpose.LABEL)]

    assert timeouts() == seconds
    assert timeouts(timeout_seconds=5) == [5, 5]
    assert timeouts(timeout_seconds=5, label={"timeout_seconds": 7}) == [5, 7]


@pytest.fixture
def with_fallback(open_workspace, llm, other):
    fallback = {"base_url": other.base_url, "model": "spare", "prices": {"input": 3, "output": 0}}
    return open_workspace(llm=llm.settings | {"fallback": fallback})


@pytest.mark.parametrize("failure", [Response({}, 503), Response({}, 402), Response({}, 400), completion("")])
def test_a_reply_that_fails_goes_to_the_fallback(with_fallback, llm, other, failure):
    llm.script = lambda _: failure
    assert ask(with_fallback) == "备用"
    assert sent(other) == [("spare", None)]
    assert costs(with_fallback) == {"chat": 300}


def test_neither_background_work_nor_a_filtered_reply_goes_there(with_fallback, llm, other):
    llm.script = lambda _: Response({}, 503)
    with pytest.raises(Unavailable):
        ask(with_fallback, Purpose.LABEL)
    llm.script = lambda _: completion("", "sensitive")
    with pytest.raises(Filtered):
        ask(with_fallback)
    assert other.requests == []


def test_a_model_that_is_down_is_reported_passed_over_and_tried_again(with_fallback, llm, clock):
    llm.script = lambda _: Response({}, 402)
    assert [ask(with_fallback) for _ in range(4)] == ["备用"] * 4
    assert len(llm.requests) == 2
    assert [each.key for each in dead_endpoints(with_fallback.home, with_fallback.settings)] == [
        "endpoint:llm"
    ]
    llm.script = lambda _: completion("好")
    clock.now += 300
    assert ask(with_fallback) == "好"
