"""The routes that add, recall and erase memories."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import BaseModel, BeforeValidator, Field, RootModel

from chat_runtime.api.bodies import Body, InChat, Text
from chat_runtime.runtime import Runtime
from insight_core.admin.erasure import forget
from insight_core.base.messages.ids import OpaqueId
from insight_core.base.safety import Hazard
from insight_core.db.scope import Viewer
from insight_core.memory.fading import Certainty, certainty
from insight_core.memory.notes import Note, add_notes

MAX_NOTES = 10_000


def _listed(body: Any) -> Any:
    return body if isinstance(body, list) else [body]


class Notes(RootModel[Any]):
    root: Annotated[
        list[Note],
        Field(max_length=MAX_NOTES),
        BeforeValidator(_listed, json_schema_input_type=Note | list[Note]),
    ]


class NotesAnswer(BaseModel):
    ids: list[str | None] = Field(
        description="In order. A note that merged has the id of what it merged with; a declined one has null"
    )
    declined: dict[int, Hazard] = Field(description="Why the safety filter declined a note, by its position")


class RecallRequest(InChat):
    text: Text = Field(description="What they said")
    limit: int = Field(5, ge=1, le=100, description="Items at most")


class Recalled(BaseModel):
    id: str
    text: str
    certainty: Certainty
    user_id: str
    time: int


class RecallAnswer(BaseModel):
    items: list[Recalled] = Field(description="Best first, each with id, text, certainty, user_id and time")


class ForgetRequest(Body):
    user_id: OpaqueId = Field(description="The member to erase, for every bot and chat")


def memory_router(runtime: Runtime) -> APIRouter:
    router = APIRouter(prefix="/v1")
    workspace = runtime.workspace

    @router.post("/memories")
    async def memories(notes: Notes) -> NotesAnswer:
        """Remember one thing, or a list of them."""
        stored = await asyncio.to_thread(
            add_notes, workspace.store, notes.root, workspace.settings, workspace.clock()
        )
        return NotesAnswer(
            ids=[None if isinstance(each, Hazard) else str(each.id) for each in stored],
            declined={position: each for position, each in enumerate(stored) if isinstance(each, Hazard)},
        )

    @router.post("/recall")
    async def recall(body: RecallRequest) -> RecallAnswer:
        """The events that a message brings to mind, among those that its chat may see."""
        viewer = Viewer.in_chat(body.bot_id, body.chat_id, body.user_id)
        found = await runtime.recaller.recall(viewer, body.text, body.limit)
        now, settings = workspace.clock(), workspace.settings.memory
        return RecallAnswer(
            items=[
                Recalled(
                    id=str(each.id),
                    text=each.text,
                    certainty=certainty(each, now, settings),
                    user_id=each.subject,
                    time=int(each.time),
                )
                for each in found
            ]
        )

    @router.post("/forget")
    async def forget_member(body: ForgetRequest) -> dict[str, int]:
        """Erase a member's messages and all that came from them. Gives the counts erased."""
        return await asyncio.to_thread(forget, workspace, body.user_id)

    return router
