"""What differs between providers: how thinking is turned off, and how they word their errors."""

import re
import time
from email.utils import parsedate_to_datetime

import httpx
from pydantic import JsonValue

from insight_core.base.errors import Denied, Filtered, LlmError, Rejected, Unavailable

_OLLAMA_PORT = 11434
_THINKING_OFF: dict[str, dict[str, JsonValue]] = {
    "deepseek.com": {"thinking": {"type": "disabled"}},
    "aliyuncs.com": {"enable_thinking": False},
    "siliconflow.cn": {"enable_thinking": False},
    "siliconflow.com": {"enable_thinking": False},
}
_NO_CREDIT = re.compile(r"arrearage|insufficient[_ ](?:quota|balance)|balance is insufficient|余额不足", re.I)
_FILTERED = re.compile(r"content exists risk|data_?inspection_?failed|content[_ ]?(?:filter|policy)", re.I)
_JSON_MODE = re.compile(r"response_format|json[_ ](?:object|mode)|\b20024\b", re.I)
_THINKING = re.compile(r"thinking|reasoning_effort", re.I)
_BAD_REQUEST = frozenset({400, 413, 422})


def thinking_off(url: httpx.URL) -> dict[str, JsonValue]:
    """The request fields that turn thinking off, where the provider is known."""
    if url.port == _OLLAMA_PORT:
        return {"reasoning_effort": "none"}
    return next(
        (fields for domain, fields in _THINKING_OFF.items() if f".{url.host}".endswith(f".{domain}")), {}
    )


def refuses_json_mode(status: int, body: str) -> bool:
    return status in _BAD_REQUEST and bool(_JSON_MODE.search(body))


def refuses_thinking_switch(status: int, body: str) -> bool:
    return status in _BAD_REQUEST and bool(_THINKING.search(body))


def failure(status: int, body: str, retry_after: str | None, section: str = "llm") -> LlmError:
    """Classify an error response. Its body may quote the chat or the key, so none of it is passed on."""
    if status < 500 and _FILTERED.search(body):  # first, as the chat that it quotes may speak of credit
        return Filtered("the provider's content filter refused the request")
    if status == 402 or _NO_CREDIT.search(body):
        return Denied(f"the account has no credit (HTTP {status})")
    if status in {401, 403}:
        return Denied(f"the endpoint refused {section}.api_key (HTTP {status})")
    if status in _BAD_REQUEST:
        return Rejected(f"the endpoint rejected the request (HTTP {status}); check {section}.model")
    if status in {408, 409, 429} or status >= 500:
        return Unavailable(f"the endpoint answered HTTP {status}", _seconds(retry_after))
    return Denied(f"the endpoint answered HTTP {status}; check {section}.base_url and {section}.model")


def _seconds(retry_after: str | None) -> float | None:
    if retry_after is None or retry_after.isdecimal():
        return float(retry_after) if retry_after else None
    try:
        return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    except ValueError, OverflowError:
        return None  # only a hint: the caller has its own backoff
