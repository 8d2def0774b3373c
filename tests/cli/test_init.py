from insight_core.base.settings import load_settings
from tests.support.scripted_llm import Response, completion


def test_init_from_piped_answers_then_usage(insight, home, llm):
    llm.script = lambda _: completion("好")
    done = insight("init", stdin=f"{llm.base_url}\nsk-secret\nscripted\n42\n阿鉴\n")
    settings = load_settings(home)
    assert (settings.llm.model, settings.owner, settings.persona.name) == ("scripted", "42", "阿鉴")
    assert [request.headers["Authorization"] for request in llm.requests] == ["Bearer sk-secret"]
    assert "ws://127.0.0.1:8080/onebot/v11/ws" in done.stdout
    assert (home.data / "token").read_text().strip() in done.stdout
    assert "sk-secret" not in done.stdout + done.stderr

    priced = {"INSIGHT_BUDGET__PRICES": '{"input": 1, "output": 2}', "INSIGHT_BUDGET__DAILY_MONEY": "3"}
    (row,) = insight("usage", "--json", "--days", 7).rows
    assert (row["purpose"], row["requests"], row["prompt_tokens"], row["daily_cap"]) == ("chat", 1, 100, 1000)
    assert "0.0000 of 3" in insight("usage", env=priced).stdout


def test_init_with_no_endpoint_then_modes(insight, home):
    assert str(home.root) in insight("mode", "123456", "reply", status=1).stderr
    assert "cannot chat" in insight("init", stdin="").stdout
    insight("mode", "123456", "reply")
    insight("mode", "--user", "42", "reply")
    assert "off, listen, reply, active" in insight("mode", "123456", "loud", status=1).stderr
    settings = load_settings(home)
    assert [settings.mode_of(chat) for chat in ("123456", "1/42", "42")] == ["reply", "reply", "listen"]
    assert home.settings_file.read_text(encoding="utf-8").startswith("# ")


def test_a_failing_endpoint_neither_replaces_the_old_one_nor_sees_its_key(insight, home, llm):
    home.settings_file.write_text(
        '[llm]\nbase_url = "https://old.invalid"\nmodel = "m"\napi_key = "sk-old"\n'
    )
    llm.script = lambda _: Response({}, 401)
    done = insight("init", "--base-url", llm.base_url, "--owner", "42", status=1)
    assert "refused llm.api_key" in done.stderr
    assert ["Authorization" in request.headers for request in llm.requests] == [False]
    settings = load_settings(home)
    assert (settings.llm.api_key.get_secret_value(), settings.owner) == ("sk-old", "42")
