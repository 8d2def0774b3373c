"""An editor that is saving insight.toml changes nothing until it is done."""

import os
import threading
import time

import pytest

from insight_core.base.errors import SettingsError
from insight_core.base.settings import Settings, last_good, load_settings
from insight_core.base.settings.editing import edit_settings
from insight_core.workspace import Workspace
from resources.artifacts import ArtifactFolder
from resources.database import Database
from tests.support.scripted_onebot import wait_until

WHOLE = '# mine\nmode = "reply"\n[groups.2]\nmode = "off"\nretention_days = 365\n'


@pytest.fixture
def file(home):
    home.settings_file.write_text(WHOLE)
    with Workspace.open(home):
        return home.settings_file


def spoil(file, text):
    file.unlink() if text is None else file.write_text(text)


@pytest.mark.parametrize("text", ["", " \n", None, WHOLE[:18], "mdoe = 1"])
def test_a_run_or_a_tick_gets_the_last_good_settings_and_says_so(home, file, text, caplog):
    spoil(file, text)
    with Database(artifacts=ArtifactFolder(path=str(home.root))).open() as workspace:
        assert workspace.settings.mode_of("2") == "off"
    assert "The last good settings hold" in caplog.text


@pytest.mark.parametrize("half", [WHOLE[:7], WHOLE[:22], WHOLE[:-2], 'mode = "active"\n'])
def test_half_a_file_that_is_valid_is_waited_out(home, file, half):
    file.write_text(half)
    saved = file.with_suffix(".new")
    saved.write_text(WHOLE + "other_bots = ['7']\n")
    threading.Timer(0.1, saved.replace, [file]).start()
    group = load_settings(home).for_group("2")
    assert (group.mode, group.retention_days, group.other_bots) == ("off", 365, ("7",))


@pytest.mark.parametrize("age", [60, -3600])
def test_settings_that_stay_removed_are_gone(home, file, monkeypatch, age):
    monkeypatch.setattr(last_good, "SETTLE_SECONDS", 0.1)
    file.write_text("# the defaults\n")
    os.utime(file, (time.time() - age,) * 2)
    assert load_settings(home) == Settings()


def test_a_command_names_a_mistake_but_outlasts_an_empty_file(home, file):
    file.write_text("")
    assert load_settings(home, strict=True).mode_of("2") == "off"
    file.write_text("mdoe = 1")
    with pytest.raises(SettingsError, match="mdoe"):
        load_settings(home, strict=True)


@pytest.mark.parametrize("text", ["", None])
def test_an_edit_meanwhile_loses_no_setting(home, file, text):
    spoil(file, text)
    assert edit_settings(home, {"groups": {"2": {"retention_days": 30}}}).mode_of("2") == "off"
    assert file.read_text() == home.last_good_settings.read_text() == WHOLE.replace("365", "30")


def test_an_off_group_stays_off_through_every_stage_of_a_save(start_live):
    live = start_live(groups={"2": {"mode": "off"}})
    qq, file = live.connect(), live.home.settings_file
    whole = file.read_text()
    for text in ["", whole[: whole.index("[groups")], None]:
        spoil(file, text)
        if text:
            time.sleep(0.6)  # past one reload, which has nothing to show for itself
        else:
            (warning,) = wait_until(lambda: live.http.get("/healthz").json()["warnings"])
            assert "empty or missing" in warning
        qq.say("别记下来", group="2")
        live.settle()
        assert live.texts("2") == []
    live.configure(owner="1")
    assert live.http.get("/healthz").json()["warnings"] == []
