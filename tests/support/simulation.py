"""What the long simulations share: a clock, cron, groups that talk, and a model that answers everything."""

import json
from dataclasses import dataclass
from datetime import datetime
from itertools import count, islice

from insight_core.base.messages.matching import Source
from insight_core.base.messages.model import RawMessage
from insight_core.base.settings import Settings
from insight_core.db.chats import get_group
from insight_core.db.decisions import Decision, Kind, add_decision
from insight_core.db.exposures import record_exposure
from insight_core.db.recording import record
from insight_core.models.exposures import DeliverySource, Exposure
from insight_core.workspace import Workspace
from tests.support.chatter import group_chat
from tests.support.scripted_llm import Request, Response, accept_all, completion

BOT = "10001"
TICK = 600  # every default schedule fires on a multiple of it
ZONE = Settings().timezone
MIDNIGHT = datetime(2026, 9, 22, tzinfo=ZONE).timestamp()

_turns = count()


@dataclass
class Clock:
    now: float = MIDNIGHT - TICK

    def __call__(self) -> float:
        return self.now


def is_due(cron: str, moment: float) -> bool:
    """Knows `*`, `*/n` and a number, which is all that the defaults use."""
    local = datetime.fromtimestamp(moment, ZONE)
    values = (local.minute, local.hour, local.day, local.month, local.isoweekday() % 7)
    return all(
        value % int(field[2:] or 1) == 0 if field.startswith("*") else value == int(field)
        for field, value in zip(cron.split(), values, strict=True)
    )


class Talk:
    """One group, recorded live."""

    def __init__(self, workspace: Workspace, group_id: str) -> None:
        self.group_id = group_id
        self._workspace = workspace
        self._rows = group_chat(group_id, 10**9)
        self._last_speaker = ""

    def speak(self, messages: int) -> None:
        """A burst that ends now."""
        times = count(int(self._workspace.clock()) - 5 * messages, 5)
        burst = [
            RawMessage(
                BOT,
                self.group_id,
                row["message_id"],
                next(times),
                row["user_id"],
                row["sender_name"],
                row["plain_text"],
                quote_id=row["reply_to_message_id"],
            )
            for row in islice(self._rows, messages)
        ]
        self._last_speaker = burst[-1].user_id
        self._record(burst)

    def expose(self) -> None:
        """The bot answers the last speaker."""
        workspace, number = self._workspace, next(_turns)
        now, turn = workspace.clock(), f"turn{number}"
        self._record([RawMessage(BOT, self.group_id, turn, int(now), BOT, "bot", "辛苦了")])
        with workspace.store.write() as connection:
            chat_id = get_group(connection, self.group_id).id
            exposure = Exposure(
                turn_id=turn,
                chat_id=chat_id,
                bot_id=BOT,
                user_id=self._last_speaker,
                day=workspace.today(),
                control=(chat_id + int(now - MIDNIGHT) // 86400) % 10 == 0,
                injection_types=("direct_example",),
                source_ids=("example",),
                delivery_source=DeliverySource.PROVIDER,
                message_ids=(turn,),
                delivered_at=now,
            )
            record_exposure(connection, exposure)
            add_decision(
                connection,
                Decision(
                    chat_id=chat_id, time=now, bot_id=BOT, kind=Kind.WOKEN, outcome="sent", turn_id=turn
                ),
            )

    def _record(self, raw_messages: list[RawMessage]) -> None:
        record(self._workspace.store, self._workspace.settings, raw_messages, Source(is_live=True))


def scripted_answer(request: Request) -> Response:
    asked = json.loads(request.user)
    if "items" in asked:
        return accept_all(request)
    if "terms" in asked:
        answer = {
            "terms": [
                {"term": each["term"], "kind": "slang", "meaning": "群里的说法"} for each in asked["terms"]
            ]
        }
    elif "messages" in asked:
        events = (
            {"kind": "event", "from": [each["id"]], "about": each["who"], "text": each["text"][:60]}
            for each in asked["messages"]
        )
        answer = {"items": list(islice(events, 3))}
    else:
        answer = {"text": "大家聊了各自的近况。"}
    return completion(json.dumps(answer))
