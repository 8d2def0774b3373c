"""Signing in, and refusing changes that another site asks for."""

import hmac
import secrets
import time
from collections import OrderedDict
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlsplit

from fastapi import Request

from insight_core.base.clock import DAY

LIFETIME = 7 * DAY
_SESSIONS_KEPT = 100


class NotSignedIn(Exception):
    pass


class ForeignRequest(Exception):
    pass


@dataclass(frozen=True, slots=True)
class _Session:
    form_key: str
    ends: float


class Sessions:
    """They are kept in memory, so a restart signs everyone out."""

    def __init__(self, token: str) -> None:
        self._token = token.encode()
        self._open: OrderedDict[str, _Session] = OrderedDict()

    def sign_in(self, token: str) -> str | None:
        """The cookie's value, if the token is right."""
        if not hmac.compare_digest(token.strip().encode(), self._token):
            return None
        cookie = secrets.token_urlsafe(32)
        self._open[cookie] = _Session(secrets.token_urlsafe(32), time.time() + LIFETIME)
        if len(self._open) > _SESSIONS_KEPT:
            self._open.popitem(last=False)
        return cookie

    def sign_out(self, request: Request) -> None:
        self._open.pop(request.cookies.get(cookie_name(request), ""), None)

    async def admit(self, request: Request) -> None:
        """Every page depends on this. It leaves the form's fields in `request.state.form`."""
        session = self._open.get(request.cookies.get(cookie_name(request), ""))
        if session and session.ends > time.time():
            request.state.form_key = session.form_key
        elif not request.scope["authorized"]:
            raise NotSignedIn
        if request.method == "POST":
            form = await read_form(request)
            offered, expected = (
                form.get("form_key", "").encode(),
                session.form_key.encode() if session else b"",
            )
            if not (request.scope["authorized"] or hmac.compare_digest(offered, expected)):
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
