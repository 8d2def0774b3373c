"""The operator's console: server-drawn pages with no script, behind the token."""

from chat_runtime.console.site import mount_console

__all__ = ["mount_console"]
