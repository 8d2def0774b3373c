"""Reading the settings from their two sources."""

import logging
import os
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_settings import EnvSettingsSource
from pydantic_settings import SettingsError as UnparsableVariable

from insight_core.base.errors import BlankSettingsError, SettingsError, first_problem
from insight_core.base.home import Home
from insight_core.base.settings.last_good import file_text, keep_as_last_good, last_good_text, settled_text
from insight_core.base.settings.model import Settings, overlay

log = logging.getLogger(__name__)

_PREFIX = "INSIGHT_"


def load_settings(home: Home, *, strict: bool = False) -> Settings:
    """The last good settings stand in for a file that is empty, missing or wrong.

    With `strict` a wrong one is an error, for a command whose user is there to correct it.
    """
    try:
        return current_settings(home)
    except SettingsError as error:
        if not last_good_text(home) or (strict and not isinstance(error, BlankSettingsError)):
            raise
        settings = settings_from(home, file_values(home.last_good_settings))
        log.warning("%s The last good settings hold.", error)
        return settings


def current_settings(home: Home) -> Settings:
    """What the file says now, with nothing standing in for it."""
    read = cache(lambda text: settings_from(home, toml_values(text, home.settings_file)))
    if (first := file_text(home.settings_file)).strip():
        read(first)  # a mistake is reported without waiting for the file to settle
    settings = read(text := settled_text(home))
    keep_as_last_good(home, text)
    return settings


def settings_from(home: Home, in_file: dict[str, Any]) -> Settings:
    values = overlay(in_file, _from_environment())
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        raise SettingsError(
            f"Bad setting {first_problem(error)} (in {home.settings_file} or an {_PREFIX}* variable)"
        ) from None


def file_values(path: Path) -> dict[str, Any]:
    return toml_values(file_text(path), path)


def toml_values(text: str, path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"{path} is not valid TOML: {error}") from None


def _from_environment() -> dict[str, Any]:
    for name in os.environ:
        section = name.removeprefix(_PREFIX).partition("__")[0].lower()
        if name.startswith(_PREFIX) and section not in {"home", *Settings.model_fields}:
            raise SettingsError(f"Bad setting {name}: unknown environment variable")
    source = EnvSettingsSource(
        Settings,  # type: ignore[arg-type]  # it only needs the fields, which any model has
        env_prefix=_PREFIX,
        env_nested_delimiter="__",
        env_ignore_empty=True,
    )
    try:
        return source()
    except UnparsableVariable as error:
        raise SettingsError(f"An {_PREFIX}* variable must be JSON: {error}") from None
