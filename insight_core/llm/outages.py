"""How the requests that were sent anyway have fared, so that no request is spent on finding out."""

import logging
from pathlib import Path

from pydantic import BaseModel

from insight_core.base.errors import Denied, LlmError, OptionRefused, Rejected, Unavailable
from insight_core.base.files import digest
from insight_core.base.health_records import read_record, record_lock, record_path, write_record
from insight_core.base.home import Home
from insight_core.base.settings.llm import Endpoint
from insight_core.base.settings.recall import EmbedderSettings

log = logging.getLogger(__name__)

Served = Endpoint | EmbedderSettings

_DOWN_AFTER = 2
_DOWN_SECONDS = 300


class Outage(BaseModel):
    since: float
    failures: int  # in a row, in any process
    cause: str
    is_refusal: bool  # trying again cannot help
    latest: float = 0


def current_outage(home: Home, endpoint: Served) -> Outage | None:
    return read_record(_path(home, endpoint), Outage)


def is_down(home: Home, endpoint: Served, now: float) -> bool:
    """Whether to try another first. Now and then it is not, which is how its return is noticed."""
    outage = current_outage(home, endpoint)
    return outage is not None and outage.failures >= _DOWN_AFTER and now - outage.latest < _DOWN_SECONDS


def note_request(home: Home, endpoint: Served, error: LlmError | None, now: float) -> None:
    path = _path(home, endpoint)
    try:
        if isinstance(error, Denied | Rejected | Unavailable):
            with record_lock(home, "outage"):
                before = read_record(path, Outage)
                outage = Outage(
                    since=before.since if before else now,
                    failures=before.failures + 1 if before else 1,
                    cause=str(error),
                    is_refusal=isinstance(error, Denied),
                    latest=now,
                )
                write_record(path, outage)
        elif not isinstance(error, OptionRefused):  # even a refusal by its content filter shows that it works
            path.unlink(missing_ok=True)
    except OSError as problem:  # the caller needs the request's own outcome
        log.error("The endpoint's health was not noted: %s", problem)


def _path(home: Home, endpoint: Served) -> Path:
    """A new address, model or key starts with a clean record."""
    identity = f"{endpoint.base_url} {endpoint.model} {endpoint.api_key.get_secret_value()}"
    return record_path(home, f"outage-{digest(identity.encode())}")
