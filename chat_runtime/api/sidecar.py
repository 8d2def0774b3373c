"""The routes through which another bot uses what was learned."""

import json
from dataclasses import replace

from cachetools import FIFOCache
from fastapi import APIRouter, HTTPException, Request, Response

from chat_runtime.api.bodies import (
    BadEvent,
    ContextAnswer,
    ContextRequest,
    DeliveryAnswer,
    DeliveryRequest,
    EventsAnswer,
    Example,
)
from chat_runtime.ingest.auto_replies import Wording
from chat_runtime.runtime import Runtime
from chat_runtime.turn.context import TurnContext
from chat_runtime.turn.journal import Ending
from insight_core.base.errors import InputError
from insight_core.base.messages.addressing import addressed_text
from insight_core.base.messages.events import ChatEvent, parse_event
from insight_core.base.messages.model import Message, Speaker
from insight_core.base.messages.speakers import Speakers
from insight_core.db.decisions import Kind
from insight_core.protocols.aim import aimed_at_us

MAX_EVENTS = 10_000
_OPEN_TURNS_KEPT = 10_000
_EVENTS_BODY = {
    "content": {"application/json": {"schema": {"oneOf": [{"type": "object"}, {"type": "array"}]}}}
}


def sidecar_router(runtime: Runtime) -> APIRouter:
    router = APIRouter(prefix="/v1")
    # In memory, so that asking for context never waits for a write.
    open_turns = FIFOCache[str, TurnContext](_OPEN_TURNS_KEPT)
    unanswered = FIFOCache[str, Wording](_OPEN_TURNS_KEPT)  # what each turn was asked, until its first bubble

    def note_answered(turn: TurnContext) -> None:
        if wording := unanswered.pop(turn.turn_id, None):
            runtime.auto_replies.note_answered(turn.chat_id, turn.user_id, wording, runtime.workspace.clock())

    @router.post("/events", openapi_extra={"requestBody": _EVENTS_BODY})
    async def events(request: Request) -> EventsAnswer:
        """Record a OneBot v11 event, or a list of them. It answers after the commit, and never replies."""
        raw_events = _listed(await request.body())
        accepted: list[ChatEvent] = []
        errors: list[BadEvent] = []
        for index, raw in enumerate(raw_events):
            try:
                event = parse_event(raw, runtime.workspace.settings.timezone)
            except InputError as error:
                errors.append(BadEvent(index=index, error=str(error)))
            else:
                accepted += [event] if isinstance(event, ChatEvent) else []
        if errors and len(errors) == len(raw_events):
            raise InputError(f"event {errors[0].index}: {errors[0].error}")
        return EventsAnswer(stored=await runtime.recorder.store(accepted), errors=errors)

    @router.post("/context", response_model=ContextAnswer)
    async def context(body: ContextRequest) -> Response:
        """What to add to your model's prompt for one turn."""
        settings, contexts = runtime.workspace.settings.for_group(body.chat_id), runtime.contexts
        where = body.bot_id, body.chat_id, body.user_id
        text = addressed_text(body.text, settings.persona.names)
        wording, automatic = None, False
        if Speakers(other_bots=frozenset(settings.other_bots)).of(body.user_id) is Speaker.OTHER_BOT:
            prompt = Message(0, "", 0, body.user_id, "", body.text, (body.bot_id,) if body.addressed else ())
            aimed = aimed_at_us(prompt, None, body.bot_id, (), None, settings.protocols)
            turn = contexts.command_for(*where, body.text) if aimed else None
        else:
            wording, now = Wording.of(text), runtime.workspace.clock()
            automatic = runtime.auto_replies.is_automatic(body.chat_id, body.user_id, wording, now)
            is_to_bot = body.is_to_bot(settings.persona.names)
            turn = await contexts.grant(*where, text) if is_to_bot else None
        turn = turn or await contexts.build(*where, text, may_skip_model=not automatic)
        turn = replace(turn, direct_reply=None) if automatic else turn
        open_turns[turn.turn_id] = replace(turn, voice="", prompt="", remainder="", examples=())
        if wording:
            unanswered[turn.turn_id] = wording
        answer = ContextAnswer(
            turn_id=turn.turn_id,
            prompt=turn.whole_prompt,
            voice=turn.voice,
            examples=[Example(trigger=pair.trigger_text, reply=pair.reply_text) for pair in turn.examples],
            remainder=turn.remainder,
            sources=turn.sources,
            reply_max_length=turn.reply_max_length,
            direct_reply=turn.direct_reply,
            automatic=automatic,
        )
        return Response(answer.model_dump_json(), media_type="application/json")  # so it is validated once

    @router.post("/deliveries")
    async def deliveries(body: DeliveryRequest) -> DeliveryAnswer:
        """Report a reply that you sent, once for each of its bubbles. This is what the experiment counts."""
        if (turn := open_turns.get(body.turn_id)) is None:
            raise HTTPException(404, "No such turn_id. Turns are not kept over a restart.")
        note_answered(turn)
        # The host's word is enough, with or without an id.
        runtime.contexts.requests.warnings.note_delivery(turn.chat_id, turn.user_id, body.text)
        chat = await runtime.deliveries.record(turn.as_delivered(body.text), body.message_id, body.text)
        if chat:
            ending = Ending("sent", [] if body.message_id is None else [body.message_id])
            await runtime.journal.note(chat, turn.bot_id, Kind.WOKEN, ending, turn)
        return DeliveryAnswer()

    return router


def _listed(body: bytes) -> list[object]:
    try:
        decoded = json.loads(body)  # which lets half an emoji through, for the event's reader to mend
    except (ValueError, RecursionError) as error:
        raise InputError(f"the body is not JSON: {error}") from None
    if isinstance(decoded, list) and len(decoded) > MAX_EVENTS:
        raise HTTPException(413, f"A list holds at most {MAX_EVENTS:,} events.")
    return decoded if isinstance(decoded, list) else [decoded]
