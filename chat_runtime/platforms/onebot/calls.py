"""The calls that we make, and what their responses mean."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from chat_runtime.platforms.base import Outcome, Sent
from insight_core.base.errors import InputError
from insight_core.base.messages.event_fields import Fields, opaque_id, optional_object
from insight_core.base.messages.parts import Sendable
from insight_core.base.messages.private import private_peer
from insight_core.base.messages.segments import to_segment

_QUEUED, _TIMED_OUT = 1, 1200


@dataclass(frozen=True, slots=True)
class Call:
    action: str
    params: Fields


def send_call(chat_id: str, parts: Sequence[Sendable]) -> Call:
    message = [asdict(to_segment(part)) for part in parts]
    if peer := private_peer(chat_id):
        return Call("send_private_msg", {"user_id": _wire_id(peer), "message": message})
    return Call("send_group_msg", {"group_id": _wire_id(chat_id), "message": message})


def recall_call(message_id: str) -> Call:
    return Call("delete_msg", {"message_id": _wire_id(message_id)})


def outcome_of(response: Fields | None) -> Outcome:
    retcode = None if response is None else response.get("retcode")
    if retcode in (None, _QUEUED, _TIMED_OUT):
        return Outcome.UNKNOWN
    return Outcome.SENT if retcode == 0 else Outcome.FAILED


def sent_from(response: Fields | None) -> Sent:
    outcome = outcome_of(response)
    if response is None or outcome is not Outcome.SENT:
        return Sent(outcome)
    try:
        return Sent(outcome, opaque_id(optional_object(response, "data"), "message_id"))
    except InputError:  # delivered all the same, but it cannot be quoted or recalled
        return Sent(outcome)


def _wire_id(value: str) -> int | str:
    """Lagrange and the specification want numbers."""
    if value.removeprefix("-").isdecimal() and str(int(value)) == value:
        return int(value)
    return value
