"""The prompt that a message would get. It calls no model and leaves no trace."""

from datetime import datetime

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool

from chat_runtime.api.bodies import ContextRequest
from chat_runtime.console.drawing import Form, draw
from chat_runtime.console.group import find_group
from chat_runtime.runtime import Runtime
from chat_runtime.turn.prompting import turn_prompt
from chat_runtime.turn.replies import is_serious
from chat_runtime.turn.surroundings import read_surroundings
from insight_core.errors import validated
from insight_core.memory.inspection import known_bots
from insight_core.messages.addressing import addressed_text
from insight_core.messages.model import Message
from insight_core.store.chats import all_groups, find_chat
from insight_core.workspace import Workspace


def router(runtime: Runtime) -> APIRouter:
    routes, workspace = APIRouter(prefix="/console/playground"), runtime.workspace

    def page(request: Request, asked: dict[str, str], **result: object) -> Response:
        with workspace.store.read() as connection:
            groups = [chat.group_id for chat in all_groups(connection)]
        asked = {"group": next(iter(groups), ""), "user": "", "text": ""} | asked
        return draw(request, workspace, "playground", groups=groups, asked=asked, result=result)

    @routes.get("")
    def blank(request: Request, group: str = "") -> Response:
        return page(request, {"group": group} if group else {})

    @routes.post("")
    async def try_it(request: Request, form: Form) -> Response:
        turn, recent = await run_in_threadpool(_turn, workspace, form)
        settings, now = workspace.settings.for_group(turn.chat_id), workspace.clock()
        text = addressed_text(turn.text, settings.persona.names)
        shown = {message.seq for message in recent}
        context = await runtime.contexts.build(
            turn.bot_id, turn.chat_id, turn.user_id, text, shown=shown, may_skip_model=False
        )
        call, moment = (
            Message(0, "", int(now), turn.user_id, "", turn.text),
            datetime.fromtimestamp(now, workspace.settings.timezone),
        )
        prompt = turn_prompt(context, [call], recent, settings, moment, serious=is_serious(text))
        return await run_in_threadpool(page, request, form, prompt=prompt, context=context)

    return routes


def _turn(workspace: Workspace, form: dict[str, str]) -> tuple[ContextRequest, list[Message]]:
    group = form.get("group")
    bot_id = find_group(workspace, group).bot_id if group else next(iter(known_bots(workspace)), "local")
    fields = {
        "bot_id": bot_id,
        "scope": "group" if group else "private",
        "group_id": group,
        "text": form.get("text", ""),
    }
    turn: ContextRequest = validated(
        ContextRequest, fields | {"user_id": form.get("user", "").strip() or "visitor"}
    )
    with workspace.store.read() as connection:
        chat = find_chat(connection, turn.chat_id)
    _, recent = read_surroundings(workspace, chat, []) if chat else ([], [])
    return turn, recent
