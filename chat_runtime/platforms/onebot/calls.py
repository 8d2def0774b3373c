"""The calls that we make, and what their responses mean."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from chat_runtime.platforms.base import Outcome, Sent
from chat_runtime.platforms.onebot.refusals import cause_in, explanation_in, is_timeout
from insight_core.base.errors import InputError
from insight_core.base.messages.event_fields import Fields, opaque_id, optional_object
from insight_core.base.messages.events import TemporarySession
from insight_core.base.messages.parts import Sendable, Text
from insight_core.base.messages.private import private_peer
from insight_core.base.messages.segments import to_segment

_QUEUED, _EXCEPTION = 1, 1200


@dataclass(frozen=True, slots=True)
class Call:
    action: str
    params: Fields


def send_call(chat_id: str, parts: Sequence[Sendable], session: TemporarySession | None) -> Call:
    message = [asdict(to_segment(part)) for part in parts]
    if peer := private_peer(chat_id):
        through = {"group_id": _wire_id(session.group_id)} if session and session.group_id else {}
        return Call("send_private_msg", {"user_id": _wire_id(peer), **through, "message": message})
    return Call("send_group_msg", {"group_id": _wire_id(chat_id), "message": message})


def recall_call(message_id: str) -> Call:
    return Call("delete_msg", {"message_id": _wire_id(message_id)})


def succeeded(response: Fields | None) -> bool:
    return response is not None and response.get("retcode") == 0


def sent_from(response: Fields | None, parts: Sequence[Sendable]) -> Sent:
    if response is None or response.get("retcode") in (None, _QUEUED):
        return Sent(Outcome.UNKNOWN)
    if not succeeded(response):
        return _failure(response, parts)
    try:
        return Sent(Outcome.SENT, opaque_id(optional_object(response, "data"), "message_id"))
    except InputError:  # delivered all the same, but it cannot be quoted or recalled
        return Sent(Outcome.SENT)


def _failure(response: Fields, parts: Sequence[Sendable]) -> Sent:
    explanation = explanation_in(response)
    for part in parts:
        if isinstance(part, Text):  # our own words, quoted back, are no reason
            explanation = explanation.replace(json.dumps(part.text, ensure_ascii=False), "")
    if cause := cause_in(explanation):
        return Sent(Outcome.FAILED, cause=cause)
    may_be_timeout = is_timeout(explanation) if explanation else response["retcode"] == _EXCEPTION
    return Sent(Outcome.UNKNOWN if may_be_timeout else Outcome.FAILED)


def _wire_id(value: str) -> int | str:
    """Lagrange and the specification want numbers."""
    if value.removeprefix("-").isdecimal() and str(int(value)) == value:
        return int(value)
    return value
