"""One request to the sidecar. Its errors quote neither side, so they hold no token and no chat text."""

import asyncio
import json
from enum import StrEnum
from typing import Any

import httpx

from .settings import Settings

# 500 is among them because one request that the sidecar fails on must not hold up the queue for ever.
_REFUSALS = (413, 422, 500)


class Route(StrEnum):
    EVENTS = "v1/events"
    CONTEXT = "v1/context"
    DELIVERIES = "v1/deliveries"


class Unavailable(Exception):
    """The same request may succeed later."""


class Refused(Exception):
    """The sidecar works, and will never take this request."""


def encode(body: object) -> bytes:
    # Half of an emoji, which QQ's truncation leaves, would have its whole batch refused.
    return json.dumps(body, ensure_ascii=False, default=str).encode(errors="replace")


class Connection:
    def __init__(self, settings: Settings) -> None:
        self._http = httpx.AsyncClient(
            base_url=settings.url,
            headers={"Authorization": f"Bearer {settings.token.strip()}", "Content-Type": "application/json"},
            timeout=None,  # httpx limits each read; `post` limits the whole exchange
            trust_env=not settings.is_loopback,
        )

    async def post(self, route: Route, body: bytes, seconds: float) -> dict[str, Any]:
        if self._http.is_closed:  # a turn can outlive the reload of its plugin
            raise Unavailable("the plugin has stopped")
        try:
            async with asyncio.timeout(seconds):
                response = await self._http.post(route, content=body)
        except TimeoutError:
            raise Unavailable(f"the sidecar did not answer within {seconds:g} s") from None
        except httpx.HTTPError as error:
            raise Unavailable(f"the sidecar cannot be reached ({type(error).__name__})") from None
        return _answer(route, response)

    async def aclose(self) -> None:
        await self._http.aclose()


def _answer(route: Route, response: httpx.Response) -> dict[str, Any]:
    status = response.status_code
    if status == httpx.codes.UNAUTHORIZED:
        raise Unavailable("the sidecar does not accept the token")
    is_forgotten_turn = status == httpx.codes.NOT_FOUND and route is Route.DELIVERIES
    if is_forgotten_turn or status in _REFUSALS:
        raise Refused(f"/{route} refused a request with status {status}")
    if not response.is_success:
        raise Unavailable(f"/{route} answered with status {status}")
    try:
        answer = response.json()
    except ValueError:
        answer = None
    if not isinstance(answer, dict):
        raise Unavailable(f"/{route} did not answer with a JSON object; check the url")
    return answer
