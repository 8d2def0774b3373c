"""The front page: connections, today's spending, the groups, and whatever needs attention."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool

from chat_runtime.console.drawing import Paged, PageNumber, draw
from chat_runtime.runtime import Runtime
from insight_core.admin.health.examining import examine
from insight_core.admin.health.heartbeats import RuntimeHeartbeat
from insight_core.base.settings.alerts import Rule
from insight_core.db.chats import Chat, all_groups
from insight_core.db.cross_chat import pair_counts
from insight_core.db.progress import all_holdups, progress_of
from insight_core.llm import Purpose
from insight_core.llm.budget import daily_cap
from insight_core.llm.report import spending_on
from insight_core.pipeline.status import status_of
from insight_core.workspace import Workspace


class Notice(NamedTuple):
    word: str
    detail: str = ""
    link: str | None = None
    advice: str = ""
    is_failure: bool = False


def router(runtime: Runtime) -> APIRouter:
    routes, workspace = APIRouter(), runtime.workspace

    @routes.get("/")
    async def overview(request: Request, page: PageNumber = 1, q: str = "") -> Response:
        # The live state belongs to the event loop; the database is read beside it.
        heartbeat = runtime.heartbeat.take()

        def read_and_draw() -> Response:
            with workspace.store.read() as connection:
                chats, holdups = all_groups(connection), all_holdups(connection)
                found = (each for each in chats if q in each.group_id)
                shown = Paged(sorted(found, key=lambda each: -each.newest_time), page)
                progress = progress_of(connection, [chat.id for chat in shown.items])
                spending = spending_on(connection, workspace.today())
                pairs = pair_counts(connection, [chat.id for chat in shown.items])
                spending = spending_on(connection, workspace.today())
            return draw(
                request,
                workspace,
                "overview",
                notices=[*_notices(workspace, heartbeat), *_holdups(chats, holdups)],
                accounts=heartbeat.accounts,
                spending=spending,
                caps={purpose: daily_cap(workspace.settings.budget, purpose) for purpose in Purpose},
                settings=workspace.settings,
                group_count=len(chats),
                paged=shown,
                statuses={chat.id: status_of(progress[chat.id], pairs[chat.id]) for chat in shown.items},
                progress=progress,
                q=q,
            )

        return await run_in_threadpool(read_and_draw)

    return routes


def _notices(workspace: Workspace, heartbeat: RuntimeHeartbeat) -> Iterator[Notice]:
    for problem in examine(workspace, heartbeat).problems:
        link = "/console/experiment" if problem.rule is Rule.BREAKER else None
        yield Notice(f"problem_{problem.rule}", problem.detail, link, problem.advice, problem.is_failure)
    for warning in heartbeat.warnings:
        yield Notice("warning", warning)
    if not workspace.settings.llm.configured:
        yield Notice("no_llm")


def _holdups(chats: list[Chat], holdups: Mapping[int, str]) -> Iterator[Notice]:
    waiting: dict[str, list[Chat]] = {}
    for chat in chats:
        if cause := holdups.get(chat.id):
            waiting.setdefault(cause, []).append(chat)
    for cause, (first, *others) in list(waiting.items())[:10]:
        more = f" +{len(others)}" if others else ""
        yield Notice(
            "learning_held_up", f"{first.group_id}{more}: {cause}", f"/console/groups/{first.group_id}"
        )
