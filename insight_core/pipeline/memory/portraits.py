"""A readable Markdown page about each person, for the operator."""

import re
from collections.abc import Sequence
from functools import partial
from zoneinfo import ZoneInfo

from insight_core.base.clock import day_of
from insight_core.base.files import write_if_changed
from insight_core.base.templates import template
from insight_core.base.text import one_line
from insight_core.db.memories import read_memories, subjects_of
from insight_core.db.schema.memory import memories
from insight_core.db.scope import Operator
from insight_core.memory.fading import is_held
from insight_core.memory.forgetting import PORTRAITS_LOCK, portrait_file
from insight_core.models.memories import Layer, Memory
from insight_core.workspace import Workspace

_MARKDOWN = re.compile(r"[\\`*_\[\]<>#|~&]")
_LINES_PER_SECTION = 50


def portrait(user_id: str, held: Sequence[Memory], zone: ZoneInfo) -> str:
    """`held` is what is still held about the person, newest first."""

    def of(layer: Layer, *, pinned: bool | None = None) -> list[Memory]:
        return [each for each in held if each.layer is layer and pinned in (None, each.pinned)][
            :_LINES_PER_SECTION
        ]

    sections = {
        "关系": of(Layer.RELATION),
        "事实": of(Layer.FACT),
        "一直记着的": of(Layer.EVENT, pinned=True),
        "近来的事": of(Layer.EVENT, pinned=False),
    }
    day = partial(day_of, zone=zone)
    return template("insight_core.memory", "portrait.md.j2").render(
        user_id=user_id, sections=sections, day=day, plain=_plain
    )


def write_portraits(workspace: Workspace, bot_id: str) -> int:
    """Bring the bot's portraits in line with what it holds. Returns how many there are."""
    home = workspace.home
    with home.lock(PORTRAITS_LOCK):
        with workspace.store.read() as connection:
            people = subjects_of(connection, bot_id)
        # One at a time, as all of a bot's memories may not fit in memory.
        files = {portrait_file(home, bot_id, each) for each in people if _write(workspace, bot_id, each)}
        for outdated in set((home.portraits / bot_id).glob("*.md")) - files:
            outdated.unlink()
    return len(files)


def write_portrait(workspace: Workspace, bot_id: str, user_id: str) -> None:
    with workspace.home.lock(PORTRAITS_LOCK):
        _write(workspace, bot_id, user_id)


def _write(workspace: Workspace, bot_id: str, user_id: str) -> bool:
    """Someone of whom nothing is held has no portrait. Returns whether they have one."""
    settings, now, path = (
        workspace.settings,
        workspace.clock(),
        portrait_file(workspace.home, bot_id, user_id),
    )
    with workspace.store.read() as connection:
        about = read_memories(connection, Operator(), memories.c.subject == user_id)
    # Narrowed here, or the planner may walk all of the bot's rows for each person.
    ours = (each for each in about if each.place.bot_id == bot_id)
    if held := [each for each in ours if is_held(each, now, settings.memory)]:
        write_if_changed(path, portrait(user_id, held, settings.timezone).encode())
    else:
        path.unlink(missing_ok=True)
    return bool(held)


def _plain(text: str) -> str:
    """Someone's words must not turn into a link, an image or HTML."""
    return _MARKDOWN.sub(r"\\\g<0>", one_line(text))
