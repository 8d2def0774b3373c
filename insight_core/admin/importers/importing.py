"""Storing what a reader yields, in flat memory."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache

from insight_core.admin.importers.items import BadLine, Item, Unwanted
from insight_core.admin.retractions import finish_retractions, retract
from insight_core.base.messages.events import RecallEvent
from insight_core.base.messages.matching import Source
from insight_core.base.messages.model import RawMessage
from insight_core.base.messages.private import private_peer
from insight_core.base.settings.bot import Mode
from insight_core.db.erased_names import note_refused_names
from insight_core.db.erasures import is_erased
from insight_core.db.opt_outs import read_refusals
from insight_core.db.recording import record
from insight_core.workspace import Workspace

# Enough that each of a thousand interleaved groups gets a run of rows, which is far cheaper to write.
_CHUNK_MESSAGES = 50_000
_CHUNK_CHARACTERS = 10_000_000
_MENTION_WEIGHT = 30  # in characters


@dataclass
class ImportReport:
    stored: int = 0
    duplicates: int = 0
    forgotten: int = 0
    bad: int = 0
    unwanted: Counter[str] = field(default_factory=Counter)  # by reason
    recalls: int = 0  # no messages, so not counted as read
    encoding: str = ""

    @property
    def read(self) -> int:
        return self.stored + self.duplicates + self.forgotten + self.bad + self.unwanted.total()

    def counts(self) -> dict[str, int | str]:
        totals = {"read": self.read, "skipped": self.read - self.stored, "unwanted": self.unwanted.total()}
        return vars(self) | totals


def import_messages(
    workspace: Workspace, items: Iterable[Item], on_bad_line: Callable[[BadLine], None]
) -> ImportReport:
    report, source, mode_of = ImportReport(), Source(), cache(workspace.settings.mode_of)
    chunk: list[RawMessage] = []
    recalls: list[RecallEvent] = []
    characters = 0

    def flush() -> None:
        admitted = _without_forgotten_senders(workspace, chunk)
        stored = len(record(workspace.store, workspace.settings, admitted, source))
        report.stored += stored
        report.duplicates += len(admitted) - stored
        report.forgotten += len(chunk) - len(admitted)
        report.recalls += _apply_recalls(workspace, recalls)
        chunk.clear()
        recalls.clear()

    for item in items:
        match item:
            case RawMessage() if mode_of(item.group_id) is Mode.OFF:
                kind = "private chats" if private_peer(item.group_id) else "groups"
                report.unwanted[f"in {kind} whose mode is off"] += 1
            case RawMessage():
                chunk.append(item)
                characters += len(item.text) + len(item.sender_name) + _MENTION_WEIGHT * len(item.mentions)
            case RecallEvent():
                recalls.append(item)
            case Unwanted():
                report.unwanted[item.reason] += 1
            case BadLine():
                report.bad += 1
                on_bad_line(item)
        if len(chunk) + len(recalls) >= _CHUNK_MESSAGES or characters > _CHUNK_CHARACTERS:
            flush()
            characters = 0
    flush()
    return report


def _without_forgotten_senders(workspace: Workspace, chunk: list[RawMessage]) -> list[RawMessage]:
    """`record` keeps them out too, but cannot tell them from duplicates."""
    with workspace.store.read() as connection:
        listed = read_refusals(connection)
    if not listed:
        return chunk
    kept = [
        each for each in chunk if not is_erased(listed, each.time, each.user_id, private_peer(each.group_id))
    ]
    if len(kept) < len(chunk):
        with workspace.store.write() as connection:
            note_refused_names(connection, chunk, listed)
    return kept


def _apply_recalls(workspace: Workspace, recalls: list[RecallEvent]) -> int:
    """Returns how many named a stored message. A chat's go together, so that its files are rebuilt once."""
    by_chat: defaultdict[str, list[RecallEvent]] = defaultdict(list)
    for recall in recalls:
        by_chat[recall.chat_id].append(recall)
    applied = sum(retract(workspace, chat_id, named) for chat_id, named in by_chat.items())
    finish_retractions(workspace)  # also of the messages whose recall was known before them
    return applied
