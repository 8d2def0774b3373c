"""Why did it say that? From a reply or a silence, back to the messages behind it."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Request, Response

from chat_runtime.console.drawing import draw
from chat_runtime.console.group import find_group
from chat_runtime.runtime import Runtime
from insight_core.admin.decision_trace import outline, trace
from insight_core.db.decisions import get_decision, latest_decisions

_SHOWN = 30
_LARGEST_ID = 2**31 - 1


def router(runtime: Runtime) -> APIRouter:
    routes, workspace = APIRouter(prefix="/console/decisions"), runtime.workspace

    @routes.get("")
    def listing(
        request: Request, group: str = "", before: Annotated[int, Query(ge=0, le=_LARGEST_ID)] = 0
    ) -> Response:
        chat_id = find_group(workspace, group).id if group else None
        with workspace.store.read() as connection:
            found = latest_decisions(connection, chat_id, before or None, _SHOWN + 1)
            rows = [outline(connection, workspace.settings, decision) for decision in found[:_SHOWN]]
        return draw(request, workspace, "decisions", rows=rows, group=group, has_more=len(found) > _SHOWN)

    @routes.get("/{decision_id}")
    def one(request: Request, decision_id: Annotated[int, Path(ge=1, le=_LARGEST_ID)]) -> Response:
        with workspace.store.read() as connection:
            traced = trace(connection, workspace.settings, get_decision(connection, decision_id))
        return draw(request, workspace, "decision", traced=traced)

    return routes
