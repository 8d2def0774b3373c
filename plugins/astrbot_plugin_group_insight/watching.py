"""Seeing what one event sends: `after_message_sent` gives no message id, and fires on failure too."""

from collections.abc import Callable
from functools import partial
from typing import Any

OnSent = Callable[[str, dict[str, Any], object], None]


class WatchedBot:
    """Stands in for one event's OneBot client, and tells `on_sent` the action, parameters and result."""

    def __init__(self, bot: Any, on_sent: OnSent) -> None:
        self.unwatched = bot
        self._on_sent = on_sent

    def __getattr__(self, name: str) -> Any:
        if name in ("send_group_msg", "send_private_msg"):
            return partial(self._send, name)
        return getattr(self.unwatched, name)

    async def _send(self, action: str, **params: Any) -> object:
        result = await getattr(self.unwatched, action)(**params)
        self._on_sent(action, params, result)
        return result
