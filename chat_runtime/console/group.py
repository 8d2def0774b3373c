"""A group: what it has taught, the operator's rulings on that, and its settings."""

from pathlib import Path
from typing import Literal

from fastapi import APIRouter, Request, Response

from chat_runtime.console.drawing import Form, Paged, PageNumber, back_to, draw
from chat_runtime.console.setting_fields import Setting, changes_in, settings_in
from chat_runtime.runtime import Runtime
from insight_core.admin.examples import example_rows
from insight_core.admin.review import approve, ban
from insight_core.base.errors import DamagedFileError, InputError, SettingsError
from insight_core.base.materialized import Document, read_document
from insight_core.base.messages.segments import tidy
from insight_core.base.settings.editing import edit_settings
from insight_core.db.chats import Chat, get_group
from insight_core.lexicon.documents import LEXICON_FILE, LexiconDocument
from insight_core.pipeline.overview import status_rows
from insight_core.pipeline.pairing import CONSIDERED, PAIRED
from insight_core.pipeline.rebuild import rebuild
from insight_core.protocols.documents import PROTOCOLS_FILE, ProtocolPatterns
from insight_core.style.documents import PROFILES_FILE, REPLY_SHAPE_FILE, Profiles, ReplyShape
from insight_core.style.evaluation.documents import EVALUATION_FILE, Evaluation
from insight_core.style.evaluation.table import WRITERS, habit_rows, shown
from insight_core.style.voice.documents import VOICE_FILE, Voice
from insight_core.workspace import Workspace


def find_group(workspace: Workspace, group_id: str) -> Chat:
    with workspace.store.read() as connection:
        return get_group(connection, tidy(group_id))


def router(runtime: Runtime) -> APIRouter:
    routes, workspace = APIRouter(prefix="/console/groups/{group_id}"), runtime.workspace

    @routes.get("")
    def group(request: Request, group_id: str, page: PageNumber = 1, q: str = "") -> Response:
        chat = find_group(workspace, group_id)
        folder, (status,), damage = workspace.folder(chat), status_rows(workspace, [chat]), list[str]()
        dropped = dict(status["funnel"])
        steps = {
            "considered": dropped.pop(CONSIDERED, 0),
            "paired": dropped.pop(PAIRED, 0),
            "examples": status["examples"],
        }
        dropped |= {
            "rejected": status["rejected"],
            "set_aside": status["set_aside"],
            "pairs_pending": status["pairs_pending"],
        }
        profiles = _read(folder / PROFILES_FILE, Profiles, damage)
        examples = [
            row for row in reversed(example_rows(workspace, chat)) if q in row["trigger"] or q in row["reply"]
        ]
        return draw(
            request,
            workspace,
            "group",
            chat=chat,
            status=status,
            steps=steps,
            dropped=sorted(
                ((reason, count) for reason, count in dropped.items() if count), key=lambda each: -each[1]
            ),
            paged=Paged(examples, page),
            q=q,
            profile=profiles and profiles.scene(),
            shape=_read(folder / REPLY_SHAPE_FILE, ReplyShape, damage),
            lexicon=_read(folder / LEXICON_FILE, LexiconDocument, damage),
            protocols=_read(folder / PROTOCOLS_FILE, ProtocolPatterns, damage),
            voice=_read(folder / VOICE_FILE, Voice, damage),
            evaluation=_read(folder / EVALUATION_FILE, Evaluation, damage),
            writers=WRITERS,
            habit_rows=habit_rows,
            shown=shown,
            damage=damage,
            settings={each.name: each for each in settings_in(workspace.settings.for_group(chat.group_id))},
            dagster_port=workspace.settings.sweep.dagster_port,
            now=workspace.clock(),
        )

    @routes.post("/examples/{ruling}")
    def rule(group_id: str, ruling: Literal["approve", "ban"], form: Form) -> Response:
        act = approve if ruling == "approve" else ban
        act(workspace, find_group(workspace, group_id), [form.get("example", "")], undo="undo" in form)
        return back_to(form.get("back"))

    def settings_page(request: Request, chat: Chat, typed: dict[str, str], refusal: str = "") -> Response:
        sections: dict[str, list[Setting]] = {"": [], "persona": []}
        for each in settings_in(workspace.settings.for_group(chat.group_id)):
            sections.setdefault(each.section, []).append(each)
        values = {"chat": chat, "sections": sections, "typed": typed, "refusal": refusal}
        return draw(request, workspace, "settings", 422 if refusal else 200, **values)

    @routes.get("/settings")
    def all_settings(request: Request, group_id: str) -> Response:
        return settings_page(request, find_group(workspace, group_id), {})

    @routes.post("/settings")
    def change_settings(request: Request, group_id: str, form: Form) -> Response:
        """Only what was edited is written, so the group goes on following the shared settings in the rest."""
        chat = find_group(workspace, group_id)
        try:
            if changes := changes_in(form, workspace.settings.for_group(chat.group_id)):
                workspace.settings = edit_settings(workspace.home, {"groups": {chat.group_id: changes}})
                rebuild(workspace, chat, {"labeled_examples", "style_profiles"})
        except (InputError, SettingsError) as error:
            return settings_page(request, chat, form, str(error))
        return back_to(form.get("back"))

    return routes


def _read[AnyDocument: Document](
    path: Path, model: type[AnyDocument], damage: list[str]
) -> AnyDocument | None:
    try:
        return read_document(path, model) if path.exists() else None
    except DamagedFileError as error:
        damage.append(str(error))
        return None
