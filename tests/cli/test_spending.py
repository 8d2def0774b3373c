"""Every command that asks the model is counted in the real home, and stopped by its ceilings."""

import json

import pytest

from insight_cli.doctor import checkup
from insight_core.base.settings import load_settings
from insight_core.workspace import scratch_workspace
from tests.llm.test_ceilings import billed, tokens_billed
from tests.support.chat import raw_message, write_jsonl


def test_a_replay_over_many_days_is_counted_today_and_stopped(insight, llm, tmp_path):
    llm.script = billed
    calls = [raw_message(f"小鉴，第{day}天了", at=day * 10 * 86400) for day in range(12)]
    budget = {"monthly_money": 0.1, "prices": {"input": 2, "output": 8}}
    env = llm.environment | {"INSIGHT_BUDGET": json.dumps(budget)}
    done = insight("replay", write_jsonl(tmp_path / "log.jsonl", calls), "--llm", "--json", env=env)
    assert "budget.monthly_money" in done.stderr
    (row,) = insight("usage", "--json", env=env).rows
    assert row["requests"] == done.rows[-1]["llm_calls"] == len(llm.requests) == 3
    assert (row["group_id"], row["prompt_tokens"] + row["completion_tokens"]) == ("", tokens_billed(llm))
    assert row["money"] <= 0.1


def test_the_doctor_and_chat_share_one_ceiling(insight, home, llm, monkeypatch):
    llm.script = billed
    for name, value in (llm.environment | {"INSIGHT_BUDGET__DAILY_TOKENS": "5000"}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(checkup, "run_trial", list)

    def doctor():
        return {each.check: each.status for each in checkup.check_up(home, ask_model=True)}["model"]

    assert [doctor(), doctor()] == ["ok", "skipped"]
    assert "budget.daily_tokens" in insight("chat", stdin="在吗\n", status=1).stderr
    assert len(llm.requests) == 1


@pytest.mark.parametrize("section", ["llm", "embedder"])
def test_a_scratch_store_has_no_endpoint_to_pay(home, llm, section):
    home.settings_file.write_text(f'[{section}]\nbase_url = "{llm.base_url}"\nmodel = "m"')
    with scratch_workspace(load_settings(home)) as scratch:
        assert getattr(scratch.settings, section).base_url is None
