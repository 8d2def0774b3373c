"""Reverse WebSocket: the QQ side connects to us."""

import hmac
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter, WebSocket, WebSocketDisconnect, status

from chat_runtime.platforms.onebot.accounts import Accounts
from chat_runtime.platforms.onebot.frames import MAX_FRAME_BYTES
from chat_runtime.platforms.onebot.link import Link, Role
from insight_core.base.errors import InputError
from insight_core.base.messages.ids import check_folder_id

UVICORN_OPTIONS: dict[str, Any] = {
    "ws_max_size": MAX_FRAME_BYTES,
    # One read of compressed frames would unpack into enough work to stall every other request.
    "ws_per_message_deflate": False,
    # A slowed reader sees pongs late, and dropping the connection for that would lose events.
    "ws_ping_timeout": None,
}

# Starlette raises RuntimeError for a write after either side has closed.
_ENDED = (WebSocketDisconnect, RuntimeError)


def reverse_router(accounts: Accounts, token: str) -> APIRouter:
    router = APIRouter()

    @router.websocket("/onebot/v11/ws")
    @router.websocket("/onebot/v11/ws/")
    async def onebot(websocket: WebSocket) -> None:
        try:
            _check_token(websocket, token)
            link = _link(websocket)
        except InputError as error:
            accounts.errors.write(f"Refused a OneBot connection: {error}")
            await websocket.close(status.WS_1008_POLICY_VIOLATION)
            return
        await websocket.accept()
        await accounts.serve(link)

    return router


def _check_token(websocket: WebSocket, token: str) -> None:
    scheme, _, credentials = websocket.headers.get("authorization", "").partition(" ")
    in_header = credentials.strip().encode("latin-1") if scheme.lower() in ("bearer", "token") else b""
    offered = in_header or websocket.query_params.get("access_token", "").encode()
    websocket.scope["query_string"] = b""  # uvicorn logs it once the handshake is answered
    if not offered:
        raise InputError("it sent no access token")
    if not hmac.compare_digest(offered, token.encode()):
        raise InputError("its access token is wrong")


def _link(websocket: WebSocket) -> Link:
    role = Role.__members__.get(websocket.headers.get("x-client-role", "Universal").upper())
    if role is None:
        raise InputError("X-Client-Role must be Universal, API or Event")
    bot_id = websocket.headers.get("x-self-id")
    if bot_id is not None or role is Role.API:  # otherwise its first event names the account
        check_folder_id("X-Self-ID", bot_id or "")
    return Link(_ServerSocket(websocket), role, is_reverse=True, bot_id=bot_id)


@dataclass(frozen=True)
class _ServerSocket:
    websocket: WebSocket

    async def frames(self) -> AsyncIterator[str | bytes]:
        while (message := await self.websocket.receive())["type"] == "websocket.receive":
            yield message.get("text") or message.get("bytes") or ""

    async def send(self, frame: str) -> bool:
        try:
            await self.websocket.send_text(frame)
        except _ENDED:
            return False
        return True

    async def close(self) -> None:
        with suppress(*_ENDED):
            await self.websocket.close(reason="replaced by a newer connection")
