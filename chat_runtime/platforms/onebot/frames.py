"""What one WebSocket frame holds."""

import json

from insight_core.base.errors import InputError
from insight_core.base.messages.event_fields import Fields

MAX_EVENT_BYTES = 2**20
# Past this the WebSocket library drops the connection. It is above the 50 MB that NapCat allows itself.
MAX_FRAME_BYTES = 64 * 2**20

_BAD_REQUEST = 1400


def decode(frame: str | bytes) -> Fields:
    if len(frame) > MAX_EVENT_BYTES or (isinstance(frame, str) and len(frame.encode()) > MAX_EVENT_BYTES):
        raise InputError(f"the frame is too large: the limit is {MAX_EVENT_BYTES:,} bytes")
    try:
        fields = json.loads(frame)
    except json.JSONDecodeError as error:
        raise InputError(f"the frame is not valid JSON: {error.msg} (character {error.pos})") from None
    except UnicodeDecodeError:
        raise InputError("the frame is not valid UTF-8") from None
    except RecursionError, ValueError:
        raise InputError("the frame's JSON is nested too deeply, or has too long a number") from None
    if not isinstance(fields, dict):
        raise InputError("an event must be a JSON object")
    return fields


def is_response(fields: Fields) -> bool:
    return "post_type" not in fields and ("retcode" in fields or "echo" in fields)


def error_frame(cause: str) -> str:
    """The QQ side takes this for a call with no action and answers 1404, a response that we ignore."""
    return json.dumps({"status": "failed", "retcode": _BAD_REQUEST, "data": None, "message": cause})
