"""Posting one alert. The URL is the hook's password, so no error or log line holds it."""

import logging
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

import httpx

from insight_core.base.errors import InsightError
from insight_core.base.settings.alerts import AlertSettings, HookFormat

# At INFO, which Dagster's processes may turn on, it logs each request's URL.
logging.getLogger("httpx").setLevel(logging.WARNING)

_TIMEOUT_SECONDS = 10
_LONGEST_TEXT = 650  # WeCom takes 2,048 bytes
# These answer HTTP 200 to a message that they refuse, with a number other than 0 in this field.
_ERROR_FIELDS = {HookFormat.DINGTALK: "errcode", HookFormat.WECOM: "errcode", HookFormat.FEISHU: "code"}
_LOWEST_ERROR_CODE = 300  # other hooks say `"code": 200`, or 1, when all is well
# Mostly by path, which is the same behind a proxy and on a company's own installation.
_ADDRESSES = {
    HookFormat.WECOM: r"^qyapi\.weixin\.qq\.com/|/cgi-bin/webhook/send/?$",
    HookFormat.DINGTALK: r"^oapi\.dingtalk\.com/|/robot/send/?$",
    HookFormat.FEISHU: r"/open-apis/bot/v2/hook/",
    HookFormat.SLACK: r"^hooks\.slack\.com/services/",
    HookFormat.DISCORD: r"^(?:\w+\.)?discord(?:app)?\.com/api/(?:v\d+/)?webhooks/[^/]+/[^/]+$",
}


class Undelivered(InsightError):
    pass


def post(settings: AlertSettings, text: str, fields: Mapping[str, object]) -> None:
    if settings.webhook_url is None:
        raise Undelivered("alerts.webhook_url is not set")
    url = settings.webhook_url.get_secret_value()
    service = service_at(url)
    body = _body(
        settings.format or service or HookFormat.JSON, f"[{settings.name}] {text}"[:_LONGEST_TEXT], fields
    )
    try:
        response = httpx.post(url, timeout=_TIMEOUT_SECONDS, **body)
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        raise Undelivered(f"cannot reach the webhook ({type(error).__name__})") from None
    if not response.is_success:
        raise Undelivered(f"the webhook answered HTTP {response.status_code}")
    if field := next(
        (_ERROR_FIELDS[each] for each in (service, settings.format) if each in _ERROR_FIELDS), None
    ):
        if (code := _number_in(response, field)) is None:
            raise Undelivered("the webhook's answer does not fit alerts.format")
        if code:
            raise Undelivered(f"the webhook refused the message with {field} {code}")
    elif settings.format is None and (refusal := _relayed_refusal(response)):
        raise Undelivered(f"the webhook refused the message with {refusal}; set alerts.format")


def service_at(url: str) -> HookFormat | None:
    address = urlsplit(url)
    place = f"{address.hostname}{address.path}"
    return next((hook for hook, pattern in _ADDRESSES.items() if re.search(pattern, place)), None)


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


def _relayed_refusal(response: httpx.Response) -> str | None:
    """An address that we do not know may still lead to one of those services."""
    if code := _number_in(response, "errcode"):
        return f"errcode {code}"
    code = _number_in(response, "code")
    return f"code {code}" if code and not 0 < code < _LOWEST_ERROR_CODE else None


def _number_in(response: httpx.Response, field: str) -> int | None:
    """0 if the answer lacks the field. None if it is no JSON object, or the field no number."""
    try:
        return int(response.json().get(field, 0))
    except ValueError, TypeError, AttributeError, OverflowError:
        return None
