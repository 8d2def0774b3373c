"""OneBot v11 over reverse and forward WebSocket, for several QQ accounts at once."""

from chat_runtime.platforms.onebot.accounts import Accounts
from chat_runtime.platforms.onebot.forward import run_forward
from chat_runtime.platforms.onebot.frames import MAX_EVENT_BYTES
from chat_runtime.platforms.onebot.reverse import UVICORN_OPTIONS, reverse_router

__all__ = ["MAX_EVENT_BYTES", "UVICORN_OPTIONS", "Accounts", "reverse_router", "run_forward"]
