"""The operator's control over what a group has taught. Every change is in the files when its call returns."""

from collections.abc import Callable, Collection, Iterable
from itertools import batched

from insight_core.base.errors import InputError, NotFoundError
from insight_core.base.settings.learning import CURRENT, V2
from insight_core.db import pairs as pair_store
from insight_core.db.chats import Chat
from insight_core.db.erasures import pseudonym
from insight_core.db.lexicon import remove_glosses_naming
from insight_core.db.progress import revise
from insight_core.db.rulings import Ruling, Rulings, add_rulings, has_spoken, read_rulings, remove_rulings
from insight_core.db.traces import blank_messages
from insight_core.memory.forgetting import erase_memories, resting_on
from insight_core.models.pairs import Candidate
from insight_core.pipeline.rebuild import rebuild_under_lock
from insight_core.pipeline.stages import STAGES, downstream_of, undeferred
from insight_core.style.backups import list_backups, profile_path, read_profile
from insight_core.style.bans import fingerprint
from insight_core.style.documents import PROFILES_FILE
from insight_core.style.profile import example_id, reply_seq_of
from insight_core.style.scrubbing import Traces, scrub
from insight_core.workspace import Workspace

MAX_LINE_LENGTH = 5000
_SEQS_PER_TRANSACTION = 2000


def ban(
    workspace: Workspace,
    chat: Chat,
    example_ids: Collection[str],
    lines: Collection[str] = (),
    *,
    missing_ok: bool = False,
    undo: bool = False,
    words_if: Callable[[str], bool] = bool,
) -> bool:
    """Ban these examples, and whoever says them, `lines` and the words of those of their replies that
    `words_if` picks. False if nothing changed."""
    if any(len(line) > MAX_LINE_LENGTH for line in lines):
        raise InputError(f"A line to ban holds at most {MAX_LINE_LENGTH:,} characters.")
    replies = _replies(workspace, chat, example_ids, missing_ok=missing_ok)
    worded = filter(words_if, replies.values())
    words = {fingerprint(line) for line in (*worded, *lines) if line.strip()}
    return _rule(workspace, chat, {Ruling.BANNED_EXAMPLE: replies, Ruling.BANNED_LINE: words}, undo=undo)


def approve(
    workspace: Workspace,
    chat: Chat,
    example_ids: Collection[str],
    *,
    missing_ok: bool = False,
    undo: bool = False,
) -> bool:
    """Let these examples into a profile that requires approval. A ban outweighs it."""
    known = _replies(workspace, chat, example_ids, missing_ok=missing_ok)
    return _rule(workspace, chat, {Ruling.APPROVED_EXAMPLE: known}, undo=undo)


def unlearn_member(workspace: Workspace, chat: Chat, user_id: str, *, undo: bool = False) -> bool:
    """Leave out every example with this member's words on either side, now and later."""
    with workspace.store.read() as connection:
        if not undo and not has_spoken(connection, chat.id, user_id):
            raise NotFoundError(f"Group {chat.group_id} holds no message from that member.")
    subjects = [user_id, pseudonym(user_id)] if undo else [user_id]
    return _rule(workspace, chat, {Ruling.UNLEARNED_MEMBER: subjects}, undo=undo)


def pinned(workspace: Workspace, chat: Chat) -> str:
    """The profile that guidance reads. A rollback outweighs the setting."""
    with workspace.store.read() as connection:
        pins = read_rulings(connection, chat.id)[Ruling.PIN]
    return min(pins, default=workspace.settings.for_group(chat.group_id).active_pipeline)


def roll_back(workspace: Workspace, chat: Chat, to: str | None = None) -> str:
    """Pin the group to a profile: by default, the one before that in use. Returns its name."""
    folder = workspace.folder(chat)
    with workspace.lock(chat):
        if to is None:
            to = _previous(workspace, chat)
        read_profile(profile_path(folder, to))  # refuses one that is missing or damaged
        _set_pins(workspace, chat, [to])
    return to


def undo_rollback(workspace: Workspace, chat: Chat) -> None:
    """Follow `active_pipeline` again."""
    with workspace.lock(chat):
        _set_pins(workspace, chat, [])


def withdraw_messages(
    workspace: Workspace, chat: Chat, seqs: Iterable[int], *, keep_memories: bool = False
) -> int:
    """Blank these messages and remove all that was learned from them. Returns how many pairs went."""
    withdrawn = sorted(set(seqs))
    parts = list(batched(withdrawn, _SEQS_PER_TRANSACTION))
    for part in parts:
        with workspace.store.write() as connection:
            blank_messages(connection, chat.id, part)
        if not keep_memories:
            erase_memories(workspace.home, workspace.store, resting_on(chat.id, part))
    # A sweep that read them before they were blanked holds the lock until its pairs are stored.
    with workspace.lock(chat):
        _withdraw_from_views(workspace, chat, parts)
        with workspace.store.read() as connection:
            named = {pair for part in parts for pair in pair_store.pairs_naming(connection, chat.id, part)}
        if not named:
            return 0
        # Files before rows: after a crash in between, the rows still tell a second call what to look for.
        _clear_files(workspace, chat, _traces(chat, named, set(withdrawn)))
        for part in parts:
            with workspace.store.write() as connection:
                pair_store.remove_pairs_naming(connection, chat.id, part)
                revise(connection, chat.id)
        rebuild_under_lock(workspace, chat, undeferred(), keep_history=False)
    return len(named)


def _withdraw_from_views(workspace: Workspace, chat: Chat, parts: Iterable[Collection[int]]) -> None:
    for part in parts:
        with workspace.store.write() as connection:
            remove_glosses_naming(connection, chat.id, part)
    folder = workspace.folder(chat)
    stages = (STAGES[name] for name in downstream_of("messages"))
    if written := [stage.name for stage in stages if stage.holds_words and (folder / stage.file).exists()]:
        rebuild_under_lock(workspace, chat, written)


def _rule(workspace: Workspace, chat: Chat, rulings: Rulings, *, undo: bool) -> bool:
    with workspace.lock(chat):
        with workspace.store.write() as connection:
            before = read_rulings(connection, chat.id)
            (remove_rulings if undo else add_rulings)(connection, chat.id, rulings)
            if changed := read_rulings(connection, chat.id) != before:
                revise(connection, chat.id)
        # Rulings hold for every profile, so the one that they change is not worth going back to.
        rebuild_under_lock(workspace, chat, downstream_of("operator_rulings"), keep_history=False)
    return changed


def _set_pins(workspace: Workspace, chat: Chat, pins: list[str]) -> None:
    with workspace.store.write() as connection:
        remove_rulings(connection, chat.id, {Ruling.PIN: read_rulings(connection, chat.id)[Ruling.PIN]})
        add_rulings(connection, chat.id, {Ruling.PIN: pins})
    rebuild_under_lock(workspace, chat, downstream_of("operator_rulings"))


def _previous(workspace: Workspace, chat: Chat) -> str:
    folder, in_use = workspace.folder(chat), pinned(workspace, chat)
    backups = list_backups(folder)
    if in_use != CURRENT:
        backups = backups[: [each.path for each in backups].index(profile_path(folder, in_use))]
    if not backups:
        raise NotFoundError(f"Group {chat.group_id} has no earlier profile.")
    return backups[-1].stamp


def _replies(
    workspace: Workspace, chat: Chat, example_ids: Collection[str], *, missing_ok: bool
) -> dict[str, str]:
    """Reply texts by example id. The examples of a v2 profile exist only in its backup."""
    seqs = {seq for each in example_ids if (seq := reply_seq_of(chat.group_id, each)) is not None}
    with workspace.store.read() as connection:
        pairs = pair_store.pairs_naming(connection, chat.id, seqs)
    known = {example_id(chat.group_id, pair.reply_seq): pair.reply_text for pair in pairs}
    for backup in list_backups(workspace.folder(chat)) if set(example_ids) - known.keys() else ():
        if backup.version == V2:
            known |= {p.source_example_id: p.reply_text for p in read_profile(backup.path).direct_pairs}
    if not missing_ok and (unknown := sorted(set(example_ids) - known.keys())):
        raise NotFoundError(f"No example {unknown[0]}. `insight examples {chat.group_id}` lists them.")
    return {each: known[each] for each in example_ids if each in known}


def _traces(chat: Chat, pairs: Collection[Candidate], seqs: set[int]) -> Traces:
    replies = [pair for pair in pairs if pair.reply_seq in seqs]
    triggers = [pair for pair in pairs if pair.trigger_seq in seqs]
    return Traces(
        example_ids={example_id(chat.group_id, pair.reply_seq) for pair in pairs},
        texts={pair.reply_text for pair in replies} | {pair.trigger_text for pair in triggers},
        user_ids={pair.reply_user_id for pair in replies},
    )


def _clear_files(workspace: Workspace, chat: Chat, traces: Traces) -> None:
    folder = workspace.folder(chat)
    for path in (*folder.glob(PROFILES_FILE), *(backup.path for backup in list_backups(folder))):
        scrub(path, traces)
    deferred = (folder / stage.file for stage in STAGES.values() if stage.deferred)
    for path in (*deferred, *folder.rglob(".*.tmp")):  # drafts are what a killed writer left
        path.unlink(missing_ok=True)
