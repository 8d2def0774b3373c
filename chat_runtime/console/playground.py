"""The prompt that a message would get. It calls no model and leaves no trace."""

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool

from chat_runtime.api.bodies import ContextRequest
from chat_runtime.console.drawing import Form, draw
from chat_runtime.console.group import find_group
from chat_runtime.console.rehearsal import rehearse
from chat_runtime.runtime import Runtime
from insight_core.admin.memories import known_bots
from insight_core.base.errors import validated
from insight_core.db.chats import all_groups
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
        rehearsal = await rehearse(runtime, await run_in_threadpool(_turn, workspace, form))
        return await run_in_threadpool(
            page,
            request,
            form,
            prompt=rehearsal.prompt,
            context=rehearsal.context,
            by_words_alone=workspace.settings.embedder.base_url is not None,
        )

    return routes


def _turn(workspace: Workspace, form: dict[str, str]) -> ContextRequest:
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
    return turn
