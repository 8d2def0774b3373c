"""Reading the settings from their two sources."""

import os
import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_settings import EnvSettingsSource
from pydantic_settings import SettingsError as UnparsableVariable

from insight_core.base.errors import SettingsError, first_problem
from insight_core.base.files import encoding_of
from insight_core.base.home import Home
from insight_core.base.settings.model import Settings, overlay

_PREFIX = "INSIGHT_"


def load_settings(home: Home) -> Settings:
    return settings_from(home, file_values(home.settings_file))


def settings_from(home: Home, in_file: dict[str, Any]) -> Settings:
    values = overlay(in_file, _from_environment())
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        raise SettingsError(
            f"Bad setting {first_problem(error)} (in {home.settings_file} or an {_PREFIX}* variable)"
        ) from None


def file_text(path: Path) -> str:
    content = path.read_bytes() if path.exists() else b""
    return content.decode(encoding_of(content)).removeprefix("\ufeff")


def file_values(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file_text(path))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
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
