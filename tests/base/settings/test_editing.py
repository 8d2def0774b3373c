import os
import tomllib
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from insight_core.base.errors import SettingsError
from insight_core.base.settings import Settings, load_settings
from insight_core.base.settings.editing import edit_settings
from insight_core.base.settings.model import overlay
from insight_core.base.settings.token import access_token

LAYOUTS = [
    '[groups.1]\nmode = "off" # mine\nblocklist = ["x"]\n',
    '[groups.2]\nmode = "off"\n[llm] # mine\nconcurrency = 2\n[groups.3]\nmode = "off"\n',
    'groups.2.mode = "off" # mine\ntimezone = "UTC"\n',
    'groups.2.mode = "off" # mine\ngroups.3.mode = "off"\ntimezone = "UTC"\n[llm]\nconcurrency = 2\n',
    'groups = { 2 = { mode = "off" } } # mine\n',
    '[groups]\n2.mode = "off" # mine\n',
    "[llm]\r\nconcurrency = 2 # mine",
]


@pytest.mark.parametrize("text", LAYOUTS)
def test_other_settings_and_comments_survive(home, text):
    home.settings_file.write_bytes(text.encode())
    changes = {"owner": "42", "groups": {"1": {"mode": "reply"}}}
    assert edit_settings(home, changes).mode_of("1") == "reply"
    edited = home.settings_file.read_text(encoding="utf-8")
    assert tomllib.loads(edited) == overlay(tomllib.loads(text), changes)
    assert "# mine" in edited


@pytest.mark.parametrize(("text", "cause"), [("# mine\n", "groups.1.mode"), ("[llm", "not valid TOML")])
def test_a_bad_change_or_file_writes_nothing(home, text, cause):
    home.settings_file.write_text(text)
    with pytest.raises(SettingsError, match=cause):
        edit_settings(home, {"groups": {"1": {"mode": "loud"}}})
    assert home.settings_file.read_text() == text


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text())
def test_any_text_stays_text(home, text):
    edit_settings(home, {"persona": {"description": text}})
    assert tomllib.loads(home.settings_file.read_bytes().decode())["persona"] == {"description": text}


def test_concurrent_edits_all_land(home):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda group: edit_settings(home, {"groups": {group: {"mode": "off"}}}), "12345678"))
    assert sorted(load_settings(home).groups) == list("12345678")


def test_the_token_is_generated_once_unless_one_is_set(home):
    with ThreadPoolExecutor(4) as pool:
        (token,) = set(pool.map(lambda _: access_token(home, Settings(token="")), range(8)))
    assert len(token) >= 32
    assert access_token(home, Settings(token="mine")) == "mine"


@pytest.mark.skipif(os.name == "nt", reason="Windows has no permission bits")
def test_secrets_are_readable_only_by_their_owner(home):
    home.settings_file.write_text("# mine\n")
    access_token(home, edit_settings(home, {"owner": "42"}))
    assert {path.stat().st_mode & 0o777 for path in (home.settings_file, home.data / "token")} == {0o600}
