"""Posting one alert. The URL is the hook's password, so no error or log line holds it."""

import logging
from collections.abc import Mapping
from typing import Any

import httpx

from insight_core.base.errors import InsightError
from insight_core.base.settings.alerts import AlertSettings, HookFormat

# At INFO, which Dagster's processes may turn on, it logs each request's URL.
logging.getLogger("httpx").setLevel(logging.WARNING)

_TIMEOUT_SECONDS = 10
_LONGEST_TEXT = 650  # WeCom takes 2,048 bytes
# These answer HTTP 200 to a message that they refuse, with a number other than 0 in this field.
_ERROR_FIELDS = {HookFormat.DINGTALK: "errcode", HookFormat.WECOM: "errcode", HookFormat.FEISHU: "code"}


class Undelivered(InsightError):
    pass


def post(settings: AlertSettings, text: str, fields: Mapping[str, object]) -> None:
    if settings.webhook_url is None:
        raise Undelivered("alerts.webhook_url is not set")
    body = _body(settings.format, f"[{settings.name}] {text}"[:_LONGEST_TEXT], fields)
    try:
        response = httpx.post(settings.webhook_url.get_secret_value(), timeout=_TIMEOUT_SECONDS, **body)
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        raise Undelivered(f"cannot reach the webhook ({type(error).__name__})") from None
    if not response.is_success:
        raise Undelivered(f"the webhook answered HTTP {response.status_code}")
    if (field := _ERROR_FIELDS.get(settings.format)) and (code := _error_code(response, field)):
        raise Undelivered(f"the webhook refused the message with {field} {code}")


def _body(hook: HookFormat, text: str, fields: Mapping[str, object]) -> dict[str, Any]:
    match hook:
        case HookFormat.JSON:
            return {"json": {"text": text, **fields}}
        case HookFormat.TEXT:
            return {"content": text.encode(), "headers": {"Content-Type": "text/plain; charset=utf-8"}}
        case HookFormat.DINGTALK | HookFormat.WECOM:
            return {"json": {"msgtype": "text", "text": {"content": text}}}
        case HookFormat.FEISHU:
            return {"json": {"msg_type": "text", "content": {"text": text}}}
        case HookFormat.SLACK:
            return {"json": {"text": text}}
        case HookFormat.DISCORD:
            return {"json": {"content": text}}


def _error_code(response: httpx.Response, field: str) -> int:
    try:
        return int(response.json().get(field, 0))
    except ValueError, TypeError, AttributeError:
        raise Undelivered("the webhook's answer does not fit alerts.format") from None
