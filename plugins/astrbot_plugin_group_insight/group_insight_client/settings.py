"""Where the sidecar is, and how long a turn may wait for it."""

from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import Any, Self

import httpx

_LONGEST_TIMEOUT = 30


class SettingsError(ValueError):
    """It names the setting and never its value, which may be secret."""


@dataclass(frozen=True, slots=True)
class Settings:
    token: str = field(default="", repr=False)
    url: str = "http://127.0.0.1:8080"
    timeout: float = 0.5

    def __post_init__(self) -> None:
        if not (self.token.strip() and self.token.isascii() and self.token.strip().isprintable()):
            raise SettingsError("Group Insight: set token to the sidecar's, which is in its data/token.")
        if not _is_plain_http(self.url):
            raise SettingsError("Group Insight: url must be like http://HOST:PORT, with no password.")
        if not 0 < self.timeout <= _LONGEST_TIMEOUT:
            raise SettingsError(f"Group Insight: timeout must be from 0 to {_LONGEST_TIMEOUT} seconds.")

    @classmethod
    def from_form(cls, **values: Any) -> Self:
        """A value that was left blank takes its default."""
        return cls(**{name: value for name, value in values.items() if value})

    @property
    def is_loopback(self) -> bool:
        host = httpx.URL(self.url).host
        try:
            return ip_address(host).is_loopback
        except ValueError:
            return host == "localhost"


def _is_plain_http(address: str) -> bool:
    try:
        url = httpx.URL(address)
    except httpx.InvalidURL:
        return False
    has_port = url.port is None or 0 < url.port < 2**16
    return url.scheme in ("http", "https") and bool(url.host) and has_port and not url.userinfo
