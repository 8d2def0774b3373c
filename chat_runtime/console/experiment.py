"""The experiment: both arms with their intervals, and the operator's two levers."""

from fastapi import APIRouter, Request, Response

from chat_runtime.console.drawing import Form, Paged, PageNumber, back_to, draw
from chat_runtime.console.group import find_group
from chat_runtime.runtime import Runtime
from insight_core.admin.review import pinned, roll_back, undo_rollback
from insight_core.db.breakers import all_breakers
from insight_core.db.chats import all_groups
from insight_core.experiment.judging import read_verdict
from insight_core.pipeline.settlement import resume
from insight_core.style.backups import list_backups


def router(runtime: Runtime) -> APIRouter:
    routes, workspace = APIRouter(prefix="/console/experiment"), runtime.workspace

    @routes.get("")
    def experiment(request: Request, page: PageNumber = 1) -> Response:
        with workspace.store.read() as connection:
            is_running = {each.scope: each.tripped_at is None for each in all_breakers(connection)}
            exposed = [chat for chat in all_groups(connection) if chat.id in is_running]
            paged = Paged(sorted(exposed, key=lambda chat: is_running[chat.id]), page)
            fleet = read_verdict(workspace.settings, connection, None)
            groups = [
                (
                    read_verdict(workspace.settings, connection, chat),
                    pinned(workspace, chat),
                    list_backups(workspace.folder(chat))[::-1],
                )
                for chat in paged.items
            ]
        return draw(request, workspace, "experiment", fleet=fleet, groups=groups, paged=paged)

    @routes.post("/resume")
    def resume_injecting(form: Form) -> Response:
        resume(workspace, find_group(workspace, form["group"]) if form.get("group") else None)
        return back_to(form.get("back"))

    @routes.post("/rollback")
    def pin_profile(form: Form) -> Response:
        chat = find_group(workspace, form.get("group", ""))
        if stamp := form.get("to"):
            roll_back(workspace, chat, stamp)
        else:
            undo_rollback(workspace, chat)
        return back_to(form.get("back"))

    return routes
