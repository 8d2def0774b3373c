import re

import pytest

from insight_core.base.errors import SettingsError
from insight_core.base.settings import Settings, load_settings


@pytest.fixture
def load(home, monkeypatch):
    def load_with(toml="", encoding="utf-8", **variables):
        home.settings_file.write_bytes(toml.encode(encoding))
        for name, value in variables.items():
            monkeypatch.setenv(f"INSIGHT_{name}", value)
        return load_settings(home)

    return load_with


def test_an_empty_home_gives_the_defaults(home):
    assert load_settings(home) == Settings()


@pytest.mark.parametrize(
    ("toml", "named"),
    [
        ("colour = 1", "colour: unknown key"),
        ("[llm]\nmodle = 'x'", "llm.modle: unknown key"),
        ("[llm]\nbatch_size = 9", "llm.batch_size"),
        ("[llm]\nmodel = 'x'", "base_url"),
        ("budget.label = -1", "budget.label"),
        ("timezone = 'Mars/Olympus'", "timezone"),
        ("timezone = 'Asia'", "timezone"),
        ("blocklist = 'word'", "blocklist"),
        ("groups.7.pairs.pool = 1", "groups.7.pairs.pool: unknown key"),
        ("groups.7.budget.label = 1", "groups.7.budget: unknown key"),
        ("[groups.'10001:7']", "groups.10001:7"),
        ("\nlabel = = 1", "line 2"),
    ],
)
def test_a_mistake_is_named(load, toml, named):
    with pytest.raises(SettingsError, match=re.escape(named)):
        load(toml)


@pytest.mark.parametrize(
    ("name", "named"),
    [
        ("COLOUR", "INSIGHT_COLOUR"),
        ("LLM__MODLE", "llm.modle"),
        ("BUDGET__LABEL", "budget.label"),
        ("BLOCKLIST", "blocklist"),
    ],
)
def test_a_mistake_in_the_environment_is_named(load, name, named):
    with pytest.raises(SettingsError, match=re.escape(named)):
        load(**{name: "many"})


def test_the_environment_overrides_single_keys(load):
    settings = load(
        "[llm]\nbase_url = 'http://127.0.0.1/v1'\nmodel = 'old'\n[budget]\nlabel = 5",
        LLM__MODEL="new",
        LLM__API_KEY="12345",
        BUDGET__LABEL="",
        OTHER_BOTS="[7]",
    )
    assert (str(settings.llm.base_url), settings.llm.model) == ("http://127.0.0.1/v1", "new")
    assert settings.llm.api_key.get_secret_value() == "12345"
    assert (settings.budget.label, settings.other_bots) == (5, ("7",))


def test_a_group_overrides_single_keys(load):
    settings = load(
        "pairs.pool_size = 9\ngroups.7.pairs.max_reply_length = 30", GROUPS__7__SHAPE__MAX_LENGTH="20"
    )
    own = settings.for_group("7")
    assert (own.pairs.pool_size, own.pairs.max_reply_length, own.shape.max_length) == (9, 30, 20)
    assert settings.for_group("8").pairs == settings.pairs


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
def test_a_file_from_notepad(load, encoding):
    assert load("# 不要学这些词\r\nblocklist = ['广告']\r\n", encoding).blocklist == ("广告",)


def test_secrets_are_not_printed(load):
    settings = load("llm.api_key = 'hunter2'", DATABASE_URL="postgresql://u:hunter2@127.0.0.1/db")
    assert "hunter2" not in repr(settings) + settings.model_dump_json()


@pytest.mark.parametrize(
    "toml", ["api_key = hunter2", "llm.api_key = 'hunter2密'", "llm.key = 'hunter2'", "llm = 'hunter2'"]
)
def test_errors_do_not_quote_secrets(load, toml):
    with pytest.raises(SettingsError) as caught:
        load(toml)
    assert "hunter2" not in str(caught.value)
