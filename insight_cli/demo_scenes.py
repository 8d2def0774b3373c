"""Made-up memories, decisions and reactions, so that every page of the demo's console shows something."""

import random
from itertools import pairwise, product

from insight_cli.profile_view import guidance_for
from insight_core.admin.examples import example_rows
from insight_core.base.clock import DAY, day_of
from insight_core.base.messages.model import Message, Speaker
from insight_core.db.chats import Chat
from insight_core.db.decisions import Decision, Kind, add_decision
from insight_core.db.exposures import record_exposure, settle
from insight_core.db.history import read_latest
from insight_core.memory.notes import Note, add_note
from insight_core.models.exposures import DeliverySource, Exposure, Outcome
from insight_core.pipeline.settlement import update_verdicts
from insight_core.workspace import Workspace

_NOTES = {
    "对花生过敏": True,
    "下周要去杭州出差": False,
    "养了一只叫团子的猫": False,
}  # and whether it is pinned
_SCORES = {"interest": 2.4, "share": 0.85, "keywords": 3, "liveliness": 0.8, "factor": 1, "allowance": 2}
_DAYS, _TURNS_A_DAY = 14, 8


def stage_scenes(workspace: Workspace, chats: list[Chat]) -> None:
    mark, rng = workspace.home.demo_mark, random.Random(0)
    if mark.exists():
        return
    mark.touch()
    for chat in chats:
        with workspace.store.read() as connection:
            messages = read_latest(
                connection, chat, workspace.speakers(connection, chat.group_id), chat.last_seq
            )
        _decisions(workspace, chat, messages)
        _reactions(workspace, chat, rng)
    update_verdicts(workspace)


def _decisions(workspace: Workspace, chat: Chat, messages: list[Message]) -> None:
    """Each of the bot's lines in the sample is taken as an answer to the message before it."""
    person = next(message.user_id for message in messages if message.speaker is Speaker.HUMAN)
    place = {"bot_id": chat.bot_id, "scope": "group", "group_id": chat.group_id, "user_id": person}
    notes = [Note.model_validate(place | {"text": text, "pinned": pinned}) for text, pinned in _NOTES.items()]
    memory, *_ = [add_note(workspace.store, note, workspace.settings, workspace.clock()) for note in notes]
    some_examples = [row["example_id"] for row in example_rows(workspace, chat)[:2]]
    topic = [message.seq for message in messages[-12:]]
    silence = Decision(
        chat_id=chat.id,
        bot_id=chat.bot_id,
        time=messages[-1].time,
        kind=Kind.UNASKED,
        outcome="declined",
        message_seqs=topic,
        scores=_SCORES,
    )
    replies = [
        Decision(
            chat_id=chat.id,
            bot_id=chat.bot_id,
            time=reply.time,
            kind=Kind.WOKEN,
            outcome="sent",
            message_seqs=[call.seq],
            reply_ids=[reply.message_id],
            source_ids=guidance_for(workspace, chat, call.text).source_ids[:2] or some_examples,
            memory_ids=[memory.id],
        )
        for call, reply in pairwise(messages)
        if reply.speaker is Speaker.OWN_BOT
    ]
    with workspace.store.write() as connection:
        for decision in (*replies, silence):
            add_decision(connection, decision)


def _reactions(workspace: Workspace, chat: Chat, rng: random.Random) -> None:
    """Both arms are drawn from the same odds: the demo claims no effect."""
    with workspace.store.write() as connection:
        for day, turn in product(range(_DAYS), range(_TURNS_A_DAY)):
            moment = chat.newest_time - day * DAY
            exposure = Exposure(
                turn_id=f"demo-{chat.id}-{day}-{turn}",
                chat_id=chat.id,
                bot_id=chat.bot_id,
                user_id="",
                day=day_of(moment, workspace.settings.timezone),
                control=day % 4 == 0,
                injection_types=("direct_example",),
                source_ids=(),
                delivery_source=DeliverySource.PROVIDER,
                message_ids=(),
                delivered_at=moment,
            )
            record_exposure(connection, exposure)
            (outcome,) = rng.choices([Outcome.NEGATIVE, Outcome.FOLLOW_UP, Outcome.NEUTRAL], [5, 35, 60])
            settle(connection, exposure.turn_id, outcome)
