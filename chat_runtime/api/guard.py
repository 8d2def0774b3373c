"""What every HTTP request passes before anything reads its body: the token, and a size limit."""

import base64
import hmac

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 16_000_000


def is_console(path: str) -> bool:
    """The console checks for itself, since it also admits a signed-in browser."""
    return path == "/" or path.startswith("/console/")


class Guard:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app = app
        self._token = token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":  # the OneBot socket checks the token in its own way
            await self._app(scope, receive, send)
            return
        scope["authorized"] = hmac.compare_digest(_offered_token(scope), self._token)
        if scope["authorized"] or scope["path"] == "/healthz" or is_console(scope["path"]):
            await self._app(scope, _limited(receive), send)
            return
        challenge = 'Basic realm="Group Insight"' if scope["method"] == "GET" else "Bearer"
        refusal = {"detail": "Send the token as `Authorization: Bearer TOKEN`."}
        await JSONResponse(refusal, 401, {"WWW-Authenticate": challenge})(scope, receive, send)


def _offered_token(scope: Scope) -> bytes:
    scheme, _, credentials = Headers(scope=scope).get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return credentials.strip().encode("latin-1")
    # A browser sends these by itself, also for another site's forms, so they may only read.
    if scheme.lower() == "basic" and scope["method"] == "GET":
        try:
            return base64.b64decode(credentials).partition(b":")[2]
        except ValueError:
            return b""
    return b""


def _limited(receive: Receive) -> Receive:
    received = 0

    async def counting() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > MAX_BODY_BYTES:
            raise HTTPException(413, f"The body is over {MAX_BODY_BYTES:,} bytes.")
        return message

    return counting
