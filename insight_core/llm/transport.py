"""One POST to an endpoint, bounded in time and in size."""

import asyncio
import zlib
from typing import Any

import httpx

from insight_core.base.errors import Unanswered, Unavailable
from insight_core.base.settings.llm import Endpoint
from insight_core.base.settings.recall import EmbedderSettings

_MAX_BODY_BYTES = 4_000_000
_CONNECT_SECONDS = 20
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32


def connection_pool() -> httpx.AsyncClient:
    # Unlimited, since a hanging call must not hold up another chat's.
    timeout = httpx.Timeout(None, connect=_CONNECT_SECONDS)
    return httpx.AsyncClient(timeout=timeout, limits=httpx.Limits(max_connections=None))


async def post(
    http: httpx.AsyncClient, settings: Endpoint | EmbedderSettings, route: str, request: dict[str, Any]
) -> tuple[httpx.Response, bytes]:
    base, key = httpx.URL(str(settings.base_url)), settings.api_key.get_secret_value()
    url = base.copy_with(path=base.path.rstrip("/").removesuffix(route) + route)
    headers = {"Accept-Encoding": "gzip"} | ({"Authorization": f"Bearer {key}"} if key else {})
    try:
        # A deadline for the whole: a queueing server sends blank lines, which reset any read timeout.
        async with (
            asyncio.timeout(settings.timeout_seconds),
            http.stream("POST", url, json=request, headers=headers) as response,
        ):
            return response, await _body(response)
    except TimeoutError:
        raise Unanswered(f"no answer within {settings.timeout_seconds:g} s") from None
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
        raise Unavailable(f"cannot reach {url.host} ({type(error).__name__})") from None
    except httpx.RequestError as error:
        raise Unanswered(f"lost the connection to {url.host} ({type(error).__name__})") from None
    except zlib.error:
        raise Unanswered("the answer's compression is damaged") from None


async def _body(response: httpx.Response) -> bytes:
    """Unpacked here, since httpx unpacks a whole chunk before its size can be seen."""
    sent = bytearray()
    async for chunk in response.aiter_raw():
        sent += chunk
        if len(sent) > _MAX_BODY_BYTES:
            break
    body = bytes(sent)
    if response.headers.get("Content-Encoding", "").lower() in {"gzip", "deflate"}:
        body = zlib.decompressobj(_GZIP_OR_ZLIB).decompress(sent, _MAX_BODY_BYTES + 1)
    if max(len(sent), len(body)) > _MAX_BODY_BYTES:
        raise Unanswered(f"the answer is over {_MAX_BODY_BYTES:,} bytes")
    return body
