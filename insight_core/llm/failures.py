"""Why an endpoint failed. Its own words may quote the chat or the key, so they are never passed on."""

import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

import httpx
from pydantic_core import from_json

from insight_core.base.errors import Denied, Filtered, LlmError, Rejected, Throttled, Unanswered, Unavailable
from insight_core.llm.providers import wording

BAD_REQUEST = frozenset({400, 413, 422})
TOO_LONG = re.compile(r"context[_ ](?:length|size|window)|too (?:long|many tokens)", re.I)
_FILTERED, _NO_CREDIT, _THROTTLED = wording("filtered"), wording("no_credit"), wording("throttled")
_BAD_KEY, _NO_MODEL = wording("bad_key"), wording("no_model")
_CODE = re.compile(r"^code: (\d{4,5})$", re.M)
_MOST_READ = 8000
_ECHOES = {"input", "body"}  # a validation error repeats the request under these


@dataclass(frozen=True)
class Complaint:
    """An error response."""

    status: int
    text: str  # the host, then a line for each field
    retry_after: float | None

    @classmethod
    def read(cls, response: httpx.Response, body: bytes) -> Complaint:
        try:
            text = "\n".join(_lines("", from_json(body)))
        except ValueError:
            text = body.decode(errors="replace")
        wait = _seconds(response.headers.get("Retry-After"))
        return cls(response.status_code, f"{response.url.host}\n{text[:_MOST_READ]}", wait)

    @property
    def reference(self) -> str:
        """What to look up in the provider's documentation."""
        code = _CODE.search(self.text)
        return f"HTTP {self.status}" + (f", code {code[1]}" if code else "")


def failure(complaint: Complaint, section: str, host_section: str, fields: Iterable[str] = ()) -> LlmError:
    """The sections are where the model and the address are set, and `fields` the options that were sent."""
    status, text, reference = complaint.status, complaint.text, complaint.reference
    if status < 500 and _FILTERED.search(text):  # first, as the chat that it quotes may speak of credit
        return Filtered("the provider's content filter refused the request")
    if status == 402 or _NO_CREDIT.search(text) or (status != 429 and "insufficient_quota" in text):
        return Denied(f"the account has no credit ({reference})")
    if status == 429 and _THROTTLED.search(text):
        cause = f"the endpoint's quota is spent ({reference}); if that outlasts a minute, check your credit"
        return Throttled(cause, complaint.retry_after)
    if status in {408, 409, 429} or status >= 500:
        return Unavailable(f"the endpoint answered {reference}", complaint.retry_after)
    if status < 300:
        return Unanswered(f"the endpoint answered with an error ({reference})")
    if status != 401 and _NO_MODEL.search(text):
        return Denied(f"the endpoint does not offer this model ({reference}); check {section}.model")
    if status in {401, 403} or _BAD_KEY.search(text):
        return Denied(f"the endpoint refused {host_section}.api_key ({reference})")
    if status not in BAD_REQUEST:
        return Denied(f"the endpoint answered {reference}; check {host_section}.base_url and {section}.model")
    if status == 413 or TOO_LONG.search(text):
        return Rejected(f"the request is longer than the model's context ({reference})")
    named = ", ".join(name for name in fields if name in text)
    cause = f"and named {named}" if named else "for a cause that is not known here"
    return Rejected(f"the endpoint rejected the request ({reference}) {cause}")


def _lines(name: str, value: object) -> Iterator[str]:
    if isinstance(value, dict):
        for key, each in value.items():
            if key not in _ECHOES:
                yield from _lines(key, each)
    elif isinstance(value, list):
        for each in value:
            yield from _lines(name, each)
    else:
        yield f"{name}: {value}"


def _seconds(retry_after: str | None) -> float | None:
    if retry_after is None or retry_after.isdecimal():
        return float(retry_after) if retry_after else None
    try:
        return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    except ValueError, OverflowError:
        return None  # only a hint: the caller has its own backoff
