import pytest

from insight_cli.budget_words import read_budget
from insight_core.base.errors import InputError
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


@pytest.mark.parametrize(
    ("words", "setting"),
    [
        ("50 a month", {"monthly_money": 50}),
        ("$0.50/day", {"daily_money": 0.5}),
        ("每天３元", {"daily_money": 3}),
        ("一个月 100 块", {"monthly_money": 100}),
        ("2 Million tokens per day", {"daily_tokens": 2_000_000}),
        ("3,000,000 tokens a day", {"daily_tokens": 3_000_000}),
        ("每天200万token", {"daily_tokens": 2_000_000}),
        ("62M tokens monthly", {"daily_tokens": 2_000_000}),
    ],
)
def test_a_budget_in_plain_words(words, setting):
    assert read_budget(words) == setting


@pytest.mark.parametrize(
    "words", ["50", "a day", "-3 a day", "2 million a day", "1,5 a day", "3 a day 50 a month", "5 a week"]
)
def test_a_budget_that_could_be_misread_is_refused(words):
    with pytest.raises(InputError, match="budget"):
        read_budget(words)


def test_init_asks_for_a_budget_and_for_the_prices_that_money_needs(insight, home, llm):
    assert "--prices" in insight("init", "--budget", "3 a day", status=1).stderr
    assert not home.settings_file.exists()
    done = insight("init", "--no-test", stdin=f"{llm.base_url}\n\nscripted\n\n\n\n50 a month\n2/8\n")
    assert "[3,000,000 tokens a day]" in done.stderr
    assert "at most 50 a month." in done.stdout
    budget = load_settings(home).budget
    assert (budget.monthly_money, budget.prices.input, budget.prices.output) == (50, 2, 8)
