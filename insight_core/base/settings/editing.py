"""Changing insight.toml for the operator, with their other settings and comments left as they are."""

import tomllib
from collections.abc import MutableMapping
from functools import partial
from importlib import resources
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable

from insight_core.base.errors import BlankSettingsError, SettingsError
from insight_core.base.files import write_if_changed
from insight_core.base.home import Home
from insight_core.base.settings.last_good import keep_as_last_good, last_good_text, settled_text
from insight_core.base.settings.loading import settings_from, toml_values
from insight_core.base.settings.model import Settings, overlay

Changes = dict[str, Any]  # nested like the file: {"groups": {"123456": {"mode": "reply"}}}


def preview_settings(home: Home, changes: Changes) -> Settings:
    """The settings that the changes would bring about, the environment included. Writes nothing."""
    return settings_from(home, overlay(toml_values(_text_in_effect(home), home.settings_file), changes))


def edit_settings(home: Home, changes: Changes) -> Settings:
    """Validate the changes, then replace the file in one step. Only its owner can read it: it holds keys."""
    path = home.settings_file
    with home.lock("settings"):
        before = _text_in_effect(home)
        settings = settings_from(home, overlay(toml_values(before, path), changes))
        edit = partial(_edited, before or _starter(), changes)
        # Among dotted keys a new [table] would capture the lines below it; an inline one cannot.
        text = edit(inline=False) or edit(inline=True)
        if text is None:
            raise SettingsError(f"{path} is laid out in a way that cannot be edited safely. Edit it by hand.")
        save_settings(home, text)
    return settings


def save_settings(home: Home, text: str) -> None:
    """Replace the file with a text that is known to be good. The caller holds the lock `settings`."""
    if not write_if_changed(home.settings_file.resolve(), text.encode(), mode=0o600):
        home.settings_file.chmod(0o600)
    keep_as_last_good(home, text)


def with_database_url(text: str, address: str | None) -> str:
    """A settings file's text with this `database_url`, or with none."""
    document = tomlkit.parse(text)
    if address is None:
        document.pop("database_url", None)
    else:
        document["database_url"] = address
    return document.as_string()


def _text_in_effect(home: Home) -> str:
    try:
        return settled_text(home)
    except BlankSettingsError:
        return last_good_text(home)


def _starter() -> str:
    return resources.files(__package__).joinpath("starter.toml").read_text(encoding="utf-8")


def _edited(text: str, changes: Changes, *, inline: bool) -> str | None:
    """None unless the result reads back with these changes and no others."""
    try:
        document = tomlkit.parse(text)
        _apply(document, changes, inline)
        edited = document.as_string()
        return edited if tomllib.loads(edited) == overlay(tomllib.loads(text), changes) else None
    except TOMLKitError, tomllib.TOMLDecodeError:
        return None


def _apply(table: MutableMapping[str, Any], changes: Changes, inline: bool) -> None:
    for key, value in changes.items():
        if isinstance(value, dict) and isinstance(table.get(key), MutableMapping):
            _apply(table[key], value, inline)
        elif isinstance(value, dict) and (inline or isinstance(table, InlineTable)):
            table[key] = tomlkit.inline_table()
            _apply(table[key], value, inline)
        else:
            table[key] = value
