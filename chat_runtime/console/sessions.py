"""Signing in, and refusing changes that another site asks for."""

import hmac
import secrets
import time
from urllib.parse import parse_qsl, urlsplit

from cachetools import TTLCache
from fastapi import Request

from insight_core.base.clock import DAY

LIFETIME = 7 * DAY
_SESSIONS_KEPT = 100


class NotSignedIn(Exception):
    pass


class ForeignRequest(Exception):
    pass


class Sessions:
    """They are kept in memory, so a restart signs everyone out."""

    def __init__(self, token: str) -> None:
        self._token = token.encode()
        self._form_keys = TTLCache[str, str](_SESSIONS_KEPT, LIFETIME, time.time)  # by cookie

    def sign_in(self, token: str) -> str | None:
        """The cookie's value, if the token is right."""
        if not hmac.compare_digest(token.strip().encode(), self._token):
            return None
        cookie = secrets.token_urlsafe(32)
        self._form_keys[cookie] = secrets.token_urlsafe(32)
        return cookie

    def sign_out(self, request: Request) -> None:
        self._form_keys.pop(request.cookies.get(cookie_name(request), ""), None)

    async def admit(self, request: Request) -> None:
        """Every page depends on this. It leaves the form's fields in `request.state.form`."""
        if form_key := self._form_keys.get(request.cookies.get(cookie_name(request), ""), ""):
            request.state.form_key = form_key
        elif not request.scope["authorized"]:
            raise NotSignedIn
        if request.method == "POST":
            form = await read_form(request)
            offered = form.get("form_key", "").encode()
            if not (request.scope["authorized"] or hmac.compare_digest(offered, form_key.encode())):
                raise ForeignRequest
            request.state.form = form


def cookie_name(request: Request) -> str:
    """Browsers share cookies among a host's ports, and another port may be another console."""
    return "insight_session_" + "".join(filter(str.isalnum, request.headers.get("host", "")))


async def read_form(request: Request) -> dict[str, str]:
    """Another port of this machine is the same site to a cookie, so the origin is checked as well."""
    origin = request.headers.get("origin")
    if origin is not None and urlsplit(origin).netloc != request.headers.get("host"):
        raise ForeignRequest
    return dict(parse_qsl((await request.body()).decode(errors="replace"), keep_blank_values=True))
