"""What is verified about a group once its files are written. Each check returns its complaint, or None."""

from collections.abc import Callable
from dataclasses import dataclass

from insight_core.base.errors import DamagedFileError, NotFoundError
from insight_core.base.materialized import Document, read_document
from insight_core.db.chats import Chat, all_groups
from insight_core.db.progress import all_progress, get_progress
from insight_core.models.labels import HOSTILE_ACTIONS
from insight_core.pipeline.status import UNHEALTHY
from insight_core.style.documents import PROFILES_FILE, REPLY_SHAPE_FILE, Profiles, ReplyShape
from insight_core.workspace import Workspace


@dataclass(frozen=True)
class Check:
    name: str
    asset: str
    description: str
    run: Callable[[Workspace, Chat], str | None]


def groups_failing(workspace: Workspace, check: Check) -> list[Chat]:
    """Every group that failed this check when it was last run on it."""
    with workspace.store.read() as connection:
        chats, progress = all_groups(connection), all_progress(connection)
    return [chat for chat in chats if check.name in progress[chat.id].failing_checks]


def _parses(file: str, model: type[Document]) -> Callable[[Workspace, Chat], str | None]:
    def check(workspace: Workspace, chat: Chat) -> str | None:
        try:
            read_document(workspace.folder(chat) / file, model)
        except (DamagedFileError, NotFoundError) as error:
            return str(error)
        return None

    return check


def _profile_is_safe(workspace: Workspace, chat: Chat) -> str | None:
    try:
        profiles = read_document(workspace.folder(chat) / PROFILES_FILE, Profiles).profiles
    except (DamagedFileError, NotFoundError) as error:
        return str(error)
    safety = workspace.safety(chat.group_id)
    unsafe = sum(
        bool(safety.learning_hazard(pair.trigger_text) or safety.learning_hazard(pair.reply_text))
        for profile in profiles
        for pair in profile.direct_pairs
    ) + sum(
        pattern.injectable and pattern.interaction_action in HOSTILE_ACTIONS
        for profile in profiles
        for pattern in profile.behavior_patterns
    )
    return f"{unsafe} injectable items are unsafe" if unsafe else None


def _labelling_is_healthy(workspace: Workspace, chat: Chat) -> str | None:
    with workspace.store.read() as connection:
        holdup = get_progress(connection, chat.id).holdup
    return holdup if holdup and holdup.startswith(tuple(UNHEALTHY)) else None


CHECKS = (
    Check(
        "labelling_health",
        "labeled_examples",
        "The model is in use. A spent budget passes; an outage, a refused key or a model set aside does not.",
        _labelling_is_healthy,
    ),
    Check(
        "profile_schema",
        "style_profiles",
        "The file on disk reads as schema v3.",
        _parses(PROFILES_FILE, Profiles),
    ),
    Check(
        "profile_safety",
        "style_profiles",
        "Everything injectable passes the safety filter, and none of it is hostile.",
        _profile_is_safe,
    ),
    Check(
        "shape_schema",
        "reply_shapes",
        "The file on disk reads as a reply shape.",
        _parses(REPLY_SHAPE_FILE, ReplyShape),
    ),
)
