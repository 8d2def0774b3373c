"""Telling a saved insight.toml from one that an editor is still writing.

Most editors empty or remove the file first, and half a file is often valid TOML. So every process compares
it with one copy of the last good text.
"""

import logging
import time
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from insight_core.base.encodings import encoding_of
from insight_core.base.errors import BlankSettingsError, SettingsError
from insight_core.base.files import write_if_changed
from insight_core.base.home import Home

log = logging.getLogger(__name__)

SETTLE_SECONDS = 5.0
_POLL_SECONDS = 0.05


def file_text(path: Path) -> str:
    try:
        content = path.read_bytes()
        if (encoding := encoding_of(content)) is None:
            raise SettingsError(f"The encoding of {path} cannot be told. Save it as UTF-8.")
        return content.decode(encoding).removeprefix("\ufeff")
    except FileNotFoundError, NotADirectoryError:
        return ""
    except UnicodeDecodeError as error:
        raise SettingsError(f"{path} is not valid TOML: {error}. Save it as UTF-8.") from None


def last_good_text(home: Home) -> str:
    return file_text(home.last_good_settings)


def settled_text(home: Home) -> str:
    """The file's text. One that may be cut short is first given a few seconds to grow."""
    path, good = home.settings_file, last_good_text(home)
    give_up = time.monotonic() + SETTLE_SECONDS  # a network drive may date its files ahead of our clock
    while (text := file_text(path)).strip():
        if not _may_be_cut_short(text, good) or _has_rested(path) or time.monotonic() > give_up:
            return text
        time.sleep(_POLL_SECONDS)
    if good.strip():
        raise BlankSettingsError(f"{path} is empty or missing. If that is meant, leave a comment in it.")
    return text


def keep_as_last_good(home: Home, text: str) -> None:
    """A folder that holds no data yet is left as it is: it may be the wrong one."""
    if not home.data.is_dir() or text == last_good_text(home):
        return
    try:
        with home.lock("last-good-settings"):
            write_if_changed(home.last_good_settings, text.encode(), mode=0o600)
    except OSError as error:  # a full disk must not keep the settings from being read
        log.warning("No copy of the settings was kept: %s", error)


def _may_be_cut_short(text: str, good: str) -> bool:
    """It is the start of the last good text, or lacks one of its settings."""
    if text.rstrip() == good.rstrip():
        return False
    try:
        return good.startswith(text) or not {*_keys(tomllib.loads(good))} <= {*_keys(tomllib.loads(text))}
    except tomllib.TOMLDecodeError:
        return False  # whoever parses it says where


def _keys(table: dict[str, Any]) -> Iterator[tuple[str, ...]]:
    for key, value in table.items():
        yield from ((key, *inner) for inner in _keys(value)) if isinstance(value, dict) else [(key,)]


def _has_rested(path: Path) -> bool:
    try:
        return time.time() - path.stat().st_mtime >= SETTLE_SECONDS
    except FileNotFoundError:
        return False
