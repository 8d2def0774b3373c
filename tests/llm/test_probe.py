"""What `init` and `doctor` find out about a model."""

import io

import pytest

from insight_cli.doctor.models import check_models
from insight_cli.first_run import Answers, ask_questions, set_up
from insight_core.base.errors import SettingsError
from insight_core.base.settings import Settings, load_settings
from resources.llm import Llm
from tests.llm.test_providers import ask
from tests.support.scripted_llm import Response, ScriptedLlm, completion
from tests.support.scripted_providers import PICKY, error, refusing, thinker


def doctor(home, llm, **sections):
    found = check_models(home, Settings(llm=llm.settings | sections), ask=True)
    return {each.check: each for each in found}


def init(home, **answers):
    set_up(home, load_settings(home), Answers(**answers), test=True)


@pytest.mark.parametrize(
    ("script", "says"),
    [
        (refusing(*PICKY["openai"]), "as max_completion_tokens. It sets its own temperature."),
        (refusing(*PICKY["kimi"]), "its own temperature"),
        (refusing(*PICKY["deepseek"]), "folded"),
        (thinker(100, switch="enable_thinking"), "turned off with `enable_thinking`"),
        (thinker(4500, "tags", switch="chat_template_kwargs"), "turned off with `chat_template_kwargs`"),
        (thinker(4500), "cannot be told to stop thinking, and gets 6,144 tokens"),
        (thinker(9000, "hidden"), "cannot be told to stop thinking, and gets 16,384 tokens"),
    ],
)
def test_init_says_what_it_found_and_the_first_reply_has_it(home, open_workspace, llm, capsys, script, says):
    llm.script = script
    init(home, base_url=llm.base_url, model="scripted")
    assert says in " ".join(capsys.readouterr().out.split())
    llm.requests.clear()
    assert (ask(open_workspace(llm=llm.settings)), len(llm.requests)) == ("好", 1)


@pytest.mark.parametrize(
    ("script", "says"),
    [
        (thinker(50_000), "spent all 16,416 output tokens on thinking"),
        (lambda _: completion(""), "the answer was empty"),
        (lambda _: error(429, code="1113"), "no credit"),
        (lambda _: error(400, code="1214"), r"code 1214\) for a cause that is not known here"),
        (lambda _: Response(b"<html>"), "not answer with a chat completion"),
    ],
)
def test_init_says_why_a_test_failed_and_blames_no_name(home, llm, script, says):
    llm.script = script
    with pytest.raises(SettingsError, match=says) as raised:
        init(home, base_url=llm.base_url, model="scripted")
    assert "llm.model" not in str(raised.value)
    assert not load_settings(home).llm.configured


def test_switches_that_the_endpoint_refuses_are_no_failure(home, llm):
    known = {"model", "messages", "max_tokens", "temperature"}
    llm.script = lambda request: thinker(100)(request) if request.body.keys() <= known else error(400)
    found = doctor(home, llm)["model"]
    assert (found.status, "stop thinking" in found.detail) == ("warning", True)
    assert list((home.data / "health").glob("outage-*")) == []


def test_the_doctor_starts_afresh(home, open_workspace, llm):
    llm.script = refusing(*PICKY["kimi"])
    doctor(home, llm)
    llm.script = refusing()
    doctor(home, llm)
    ask(open_workspace(llm=llm.settings))
    assert llm.requests[-1].body["temperature"] == 0.8


def test_the_doctor_tests_each_model_once(home, llm):
    llm.script = lambda request: (
        error(404, code="model_not_found") if request.body["model"] == "gone" else completion("好")
    )
    small = {"model": "small"}
    found = doctor(home, llm, decision=small, label=small, fallback={"model": "gone"}, vision=small)
    assert {check: each.status for check, each in found.items()} == {
        "model": "ok",
        "model:decision": "ok",
        "model:fallback": "failure",
        "model:vision": "warning",
    }
    assert "llm.fallback.model" in found["model:fallback"].detail
    assert "colour" in found["model:vision"].detail
    assert len(llm.requests) == 4


def test_init_asks_for_a_vision_model_and_usage_names_it(home, insight, llm, monkeypatch):
    llm.script = refusing()
    with ScriptedLlm(lambda _: completion("红色")) as eyes:
        answers = [
            llm.base_url,
            "sk-main",
            "scripted",
            "",
            "",
            "",
            "",
            "sees",
            eyes.base_url,
            "sk-eyes",
            "3/9",
        ]
        monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(answers)))
        set_up(home, Settings(), ask_questions(Settings()), test=True)
    (request,) = eyes.requests
    assert request.headers["Authorization"] == "Bearer sk-eyes"
    assert request.user[0]["image_url"]["url"].startswith("data:image/png;base64,iVBOR")
    shown = insight("usage", env={"INSIGHT_LLM__LABEL__MODEL": "small"}).stdout
    assert all(
        each in " ".join(shown.split()) for each in ("label small", "chat scripted", "is sees", "0.0005")
    )
    assert "sk-" not in shown

    init(home, vision_base_url=f"{llm.base_url}/")
    assert "sk-eyes" not in str([each.headers for each in llm.requests])
    init(home, vision_model="none")
    assert "vision" not in load_settings(home).llm.endpoints


def test_a_model_that_takes_no_picture_is_not_saved_for_vision(home, llm):
    llm.script = refusing((lambda body: "image_url" in str(body), error(400, "unknown variant `image_url`")))
    with pytest.raises(
        SettingsError, match=r"\[llm.vision\] failed.*named image.*vision model was not saved"
    ):
        init(home, base_url=llm.base_url, model="scripted", vision_model="scripted")
    saved = load_settings(home).llm
    assert (saved.model, saved.vision.model) == ("scripted", None)


def test_the_dagster_resource_shows_each_model_and_no_key():
    label = {"base_url": "https://me:hush@small.example/v1?key=hush", "model": "small", "api_key": "hush"}
    resource = Llm.of(Settings(llm={"base_url": "https://main.example", "model": "main", "label": label}))
    assert resource.models["label"] == "small at https://small.example:443/v1"
    assert resource.models["chat"] == "main at https://main.example:443/"
    assert "hush" not in repr(resource)
