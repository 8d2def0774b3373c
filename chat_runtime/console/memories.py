"""Memories, by person."""

from typing import Annotated, Literal

from fastapi import APIRouter, Path, Request, Response

from chat_runtime.console.drawing import Form, Paged, PageNumber, Typed, back_to, draw
from chat_runtime.runtime import Runtime
from insight_core.admin.erasure import check_account, forget
from insight_core.admin.memories import changing_memory, find_memories, memory_row
from insight_core.base.errors import InputError, validated
from insight_core.base.text import fold
from insight_core.db.cross_chat import holding_words, nicknames
from insight_core.db.memories import count_by_subject, read_memories
from insight_core.db.scope import Operator
from insight_core.memory.events import correct, discard, restore, set_pinned
from insight_core.memory.notes import Words
from insight_core.memory.screening import require_fit

_NEWEST_SHOWN = 30


def router(runtime: Runtime) -> APIRouter:
    routes, workspace = APIRouter(prefix="/console/memories"), runtime.workspace

    def everyone(request: Request, q: str, page: int) -> Response:
        with workspace.store.read() as connection:
            people = Paged(count_by_subject(connection), page)
            newest = read_memories(connection, Operator(), *holding_words(q), limit=_NEWEST_SHOWN)
            named = {person for person, _ in people.items} | {each.subject for each in newest}
            names = nicknames(connection, named - {""})
        rows = [memory_row(workspace, each) for each in newest]
        return draw(request, workspace, "people", paged=people, rows=rows, names=names, q=q)

    @routes.get("")
    def by_person(request: Request, person: Typed = "", q: Typed = "", page: PageNumber = 1) -> Response:
        if not person:
            return everyone(request, q, page)
        with workspace.store.read() as connection:
            names = nicknames(connection, [person])
        found = find_memories(workspace, user_id=person, everything=True)
        if not found:
            check_account(workspace, person)
        paged = Paged(
            [each for each in found if fold(q) in fold(f"{each.topic} {each.text}")] if q else found, page
        )
        rows = [memory_row(workspace, each) for each in paged.items]
        return draw(request, workspace, "person", person=person, q=q, paged=paged, rows=rows, names=names)

    @routes.post("/forget")
    def forget_member(request: Request, form: Form) -> Response:
        if "sure" not in form:
            raise InputError("Tick the box to confirm: this cannot be undone.")
        return draw(request, workspace, "forgotten", counts=forget(workspace, form.get("person", "")))

    @routes.post("/{memory_id}/{change}")
    def change_memory(
        memory_id: Annotated[int, Path(ge=1, le=2**31 - 1)],
        change: Literal["pin", "unpin", "correct", "restore", "delete"],
        form: Form,
    ) -> Response:
        settings, now = workspace.settings, workspace.clock()
        with changing_memory(workspace, memory_id) as connection:
            match change:
                case "pin":
                    require_fit(connection, set_pinned(connection, memory_id, pinned=True), settings)
                case "unpin":
                    set_pinned(connection, memory_id, pinned=False)
                case "correct":
                    text = validated(Words, form.get("text", ""))
                    require_fit(connection, correct(connection, memory_id, text, now), settings)
                case "restore":
                    require_fit(connection, restore(connection, memory_id, now), settings)
                case "delete":
                    discard(connection, memory_id)
        return back_to(form.get("back"))

    return routes
