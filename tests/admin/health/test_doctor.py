from sqlalchemy import func, inspect, select

from insight_cli.doctor import checkup, trial
from insight_core.db.schema.chat import messages
from insight_core.db.schema.llm import llm_usage
from tests.support.chat import exchanges, store
from tests.support.scripted_llm import Response, completion

STAGES = ["record", "learn", "remember", "answer", "settle", "forget"]


def test_an_empty_home_passes_and_stays_empty(insight, home):
    rows = insight("doctor", "--json").rows
    assert [(row["check"], row["status"]) for row in rows[-6:]] == [(stage, "ok") for stage in STAGES]
    assert all(row["advice"] for row in rows if row["status"] == "warning")
    assert list(home.root.iterdir()) == []


def test_it_stores_nothing_but_the_cost_of_its_one_request(
    postgres, monkeypatch, open_workspace, insight, llm
):
    monkeypatch.setenv("INSIGHT_DATABASE_URL", postgres.new_database())
    workspace = open_workspace()
    stored = store(workspace, exchanges(2), live=True)
    llm.script = lambda request: completion("pong")
    with workspace.store.read() as connection:
        tables = inspect(connection).get_table_names()

    rows = insight("doctor", "--json", env=llm.environment, status=1).rows
    assert [row["check"] for row in rows if row["status"] == "failure"] == ["sweep"]
    assert any("A test request was spent" in row["detail"] for row in rows)
    assert len(llm.requests) == 1
    with workspace.store.read() as connection:
        counts = [connection.scalar(select(func.count()).select_from(each)) for each in (messages, llm_usage)]
        assert (counts, inspect(connection).get_table_names()) == ([stored, 1], tables)


def test_each_fault_of_the_set_up_says_what_to_do(home, llm, monkeypatch):
    monkeypatch.setattr(checkup, "run_trial", list)

    def failures(settings, *, ask_model=True):
        home.settings_file.write_text(settings)
        found = [each for each in checkup.check_up(home, ask_model=ask_model) if each.status == "failure"]
        assert all(each.advice for each in found)
        return {each.check: each.detail for each in found}

    assert "colour: unknown key" in failures("colour = 1")["settings"]
    assert "database_url" in failures('database_url = "mysql://x"')["settings"]
    assert "share SQLite" in failures('[workers]\nbroker_url = "redis://127.0.0.1:1/0"')["settings"]
    assert "often" in failures('[sweep]\ncron = "often"')["settings"]

    llm.script = lambda request: Response({}, 401)
    with_model = f'[llm]\nbase_url = "{llm.base_url}"\nmodel = "m"'
    assert (failures(with_model, ask_model=False), llm.requests) == ({}, [])
    assert "llm.api_key" in failures(with_model)["model"]

    home.database_file.write_text("not a database" * 100)
    assert "not a database" in failures("")["database"]


def test_a_stage_that_fails_is_named(monkeypatch):
    monkeypatch.setattr(trial, "run_sweep", lambda *_arguments: None)
    recorded, learned = trial.run_trial()
    assert (recorded.status, learned.check, learned.status) == ("ok", "learn", "failure")
    assert "not swept yet" in learned.detail
