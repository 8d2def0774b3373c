"""The token that every client of the chat runtime must present."""

import secrets

from insight_core.base.errors import DamagedFileError
from insight_core.base.files import write_if_changed
from insight_core.base.home import Home
from insight_core.base.settings.model import Settings


def access_token(home: Home, settings: Settings) -> str:
    """`settings.token`, or else one that is generated on first use and kept in data/token."""
    if settings.token and (configured := settings.token.get_secret_value().strip()):
        return configured
    path = home.token_file
    with home.lock("token"):
        if path.exists() and (stored := path.read_text(encoding="utf-8-sig", errors="replace").strip()):
            if not stored.isprintable() or "\ufffd" in stored:
                raise DamagedFileError(
                    f"{path} is damaged. Put the token back, or delete it to get a new one."
                )
            return stored
        token = secrets.token_hex(24)
        write_if_changed(path, f"{token}\n".encode(), mode=0o600)
        return token
