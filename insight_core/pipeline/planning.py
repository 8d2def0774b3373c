"""Which groups a sweep takes, and in what order they are served."""

from collections.abc import Sequence

from insight_core.base.clock import DAY, HOUR, day_of
from insight_core.base.files import digest
from insight_core.base.settings import Settings
from insight_core.db.chats import Chat, all_groups
from insight_core.db.lexicon import read_marks
from insight_core.db.pairs import backlog
from insight_core.db.progress import Progress, all_progress, claim_retries
from insight_core.lexicon.building import has_earned_a_call
from insight_core.llm import Purpose
from insight_core.llm.report import spending_on
from insight_core.pipeline.damage import files_differ
from insight_core.pipeline.options import SweepOptions
from insight_core.pipeline.stages import STAGES
from insight_core.pipeline.status import State
from insight_core.pipeline.trust_record import TrustRecord
from insight_core.style.label_trust import Trust
from insight_core.workspace import Workspace


def due_for_sweep(workspace: Workspace, options: SweepOptions) -> list[Chat]:
    """Groups with something new, or with pairs waiting and a share of the budget, longest-waiting first."""
    with workspace.store.read() as connection:
        chats, progress = all_groups(connection), all_progress(connection)
    due = {chat for chat in chats if _has_changed(workspace, chat, progress[chat.id])}
    trust = TrustRecord(workspace.home, workspace.settings).read(workspace.clock())
    due.update(chat for chat in chats if _trust_has_turned(trust, progress[chat.id]))
    is_resting = trust.is_resting(workspace.clock()) and not options.redo_stale
    waiting = [] if is_resting else in_serving_order(workspace, chats, options)
    due.update(
        waiting[: workspace.gate().requests_left(Purpose.LABEL)]
        if workspace.settings.llm.configured
        else waiting
    )
    due.update(_owed_a_lexicon_call(workspace, chats, options))
    return sorted(due, key=lambda chat: (progress[chat.id].swept_at, chat.id))


def due_for_refresh(workspace: Workspace) -> list[Chat]:
    with workspace.store.read() as connection:
        chats, progress = all_groups(connection), all_progress(connection)
    return [chat for chat in chats if chat.last_seq > progress[chat.id].refreshed_seq]


def never_swept(workspace: Workspace) -> list[Chat]:
    with workspace.store.read() as connection:
        chats, progress = all_groups(connection), all_progress(connection)
    return [chat for chat in chats if not progress[chat.id].swept_at]


def groups_to_retry(workspace: Workspace) -> list[Chat]:
    """The groups that are due a run of their own. Each is handed out once."""
    with workspace.store.write() as connection:
        claimed = claim_retries(connection)
        return [chat for chat in all_groups(connection) if chat.id in claimed] if claimed else []


def in_serving_order(workspace: Workspace, chats: Sequence[Chat], options: SweepOptions) -> list[Chat]:
    """The groups with a batch to send: whoever has gone longest without a turn, then full batches."""
    llm = workspace.settings.llm
    ready = {}
    with workspace.store.read() as connection:
        progress = all_progress(connection)
        for chat in chats:
            waiting = backlog(connection, chat.id, pending_only=not llm.configured)
            partial = waiting.pairs < llm.batch_size
            hold = workspace.settings.for_group(chat.group_id).labelling.hold_hours * HOUR
            held = partial and llm.configured and workspace.clock() - waiting.waiting_since < hold
            if options.redo_stale or (waiting.pairs and (options.send_partial or not held)):
                ready[chat] = (progress[chat.id].served_at, partial, waiting.waiting_since)
    served = [chat for chat in ready if quota(workspace.settings, chat, options) or not llm.configured]
    return sorted(served, key=ready.__getitem__)


def quota(settings: Settings, chat: Chat, options: SweepOptions) -> int:
    own = settings.for_group(chat.group_id).labelling.max_pairs
    return own if options.max_pairs is None else options.max_pairs


def settings_digest(settings: Settings, chat: Chat) -> str:
    """Changes when the group's files have to be built again, as after a new blocked word or code version."""
    shaping = {"other_bots", "blocklist", "profile", "shape", "protocols", "lexicon"}
    own = settings.for_group(chat.group_id).model_dump_json(include=shaping)
    code = {name: stage.code_version for name, stage in STAGES.items()}
    return digest(f"{own}{settings.timezone}{code}".encode())


def _owed_a_lexicon_call(workspace: Workspace, chats: Sequence[Chat], options: SweepOptions) -> set[Chat]:
    """All who have earned one: on request, and after a day that spent the cap on the early talkers."""
    settings, purpose = workspace.settings, Purpose.LEXICON
    requested = options.explain_slang and options.send_partial
    yesterday = day_of(workspace.clock() - DAY, settings.timezone)
    if not (settings.llm.configured and workspace.gate().requests_left(purpose)):
        return set()
    with workspace.store.read() as connection:
        spent = spending_on(connection, yesterday).by_purpose[purpose].requests
        return {
            chat
            for chat in (chats if requested or spent >= settings.budget.lexicon else ())
            if has_earned_a_call(
                settings.for_group(chat.group_id).lexicon,
                read_marks(connection, chat.id).asked_seq,
                chat.last_seq,
            )
        }


def _trust_has_turned(trust: Trust, progress: Progress) -> bool:
    """Even a quiet group gets back what a weak model rejected, and stops naming it once it is gone."""
    knows = (progress.holdup or "").startswith(State.MODEL_SET_ASIDE)
    return trust.aside is None if knows else trust.misjudges


def _has_changed(workspace: Workspace, chat: Chat, progress: Progress) -> bool:
    return (
        chat.last_seq > progress.swept_seq
        or progress.revision > progress.swept_revision
        or progress.failure is not None
        or not progress.reports
        or (progress.holdup is not None and not workspace.settings.llm.configured)
        or progress.swept_settings != settings_digest(workspace.settings, chat)
        or files_differ(workspace.folder(chat), progress)
    )
