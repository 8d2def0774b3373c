"""Importing a Pallas-Bot folder. Its files are only read, and no LLM is called."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import batched
from pathlib import Path

from pydantic import ValidationError

from insight_core.admin.importers.items import BadLine, read_each
from insight_core.admin.importers.lines import check_decoded, numbered_lines
from insight_core.admin.importers.text_files import TextFiles
from insight_core.admin.pallas.examples import ExampleImporter, Fate
from insight_core.admin.pallas.formats import PallasExample, PallasProfiles
from insight_core.base.errors import InputError, first_problem
from insight_core.base.messages.ids import check_folder_id, numeric_order
from insight_core.base.settings.bot import Mode
from insight_core.base.settings.learning import V2
from insight_core.db.chats import Chat, add_local_bots, lock_chats
from insight_core.db.erasures import read_erasures
from insight_core.pipeline.rebuild import rebuild
from insight_core.style.backups import keep, list_backups
from insight_core.style.documents import EXAMPLES_FILE, PROFILES_FILE
from insight_core.style.v2_profiles import V2Profile, V2Profiles
from insight_core.workspace import Workspace

MAX_PROFILES_BYTES = 256 * 2**20
_LINES_AT_ONCE = 10_000
_PER_TRANSACTION = 50


@dataclass
class PallasImport:
    fates: Counter[str] = field(default_factory=Counter)
    bad: int = 0
    groups: int = 0
    backups: int = 0


def import_folder(workspace: Workspace, folder: Path, on_bad_line: Callable[[BadLine], None]) -> PallasImport:
    v2_entries = _v2_entries(folder / PROFILES_FILE)
    has_examples = (folder / EXAMPLES_FILE).is_file()
    if not (has_examples or v2_entries):
        raise InputError(f"{folder} holds no {EXAMPLES_FILE}, and no v2 {PROFILES_FILE}.")
    run = _Run(workspace, v2_entries)
    lines = _read_examples(folder / EXAMPLES_FILE) if has_examples else iter(())
    for chunk in batched(lines, _LINES_AT_ONCE):
        by_group: defaultdict[str, list[PallasExample]] = defaultdict(list)
        for item in chunk:
            if isinstance(item, BadLine):
                run.report.bad += 1
                on_bad_line(item)
            else:
                by_group[str(item.group_id)].append(item)
        for group_id, examples in by_group.items():
            run.take(group_id, examples)
    return run.finish()


class _Run:
    def __init__(self, workspace: Workspace, v2_entries: dict[str, list[V2Profile]]) -> None:
        self.report = PallasImport()
        self._workspace = workspace
        self._v2_entries = v2_entries
        self._chats: dict[str, Chat] = {}
        self._v2_fates: dict[str, str | None] = {
            pair.source_example_id: None
            for entries in v2_entries.values()
            for entry in entries
            for pair in entry.direct_pairs
        }

    def take(self, group_id: str, examples: Sequence[PallasExample]) -> None:
        workspace = self._workspace
        if (chat := self._open(group_id, {str(each.bot_id) for each in examples})) is None:
            self.report.fates[Fate.GROUP_IS_OFF] += len(examples)
            return
        for part in batched(examples, _PER_TRANSACTION):
            with workspace.lock(chat), workspace.store.write() as connection:
                importer = ExampleImporter(
                    workspace, connection, lock_chats(connection, {group_id: chat.bot_id})[group_id]
                )
                for example in part:
                    fate = importer.take(example).value
                    self.report.fates[fate] += 1
                    if example.example_id in self._v2_fates:
                        self._v2_fates[example.example_id] = fate

    def finish(self) -> PallasImport:
        for group_id, entries in self._v2_entries.items():
            self._open(group_id, {entry.bot_id for entry in entries})
        for group_id, chat in self._chats.items():
            # The backup comes second, so that it is the one that a plain rollback finds.
            rebuild(self._workspace, chat, ["labeled_examples", "style_profiles"])
            if group_id in self._v2_entries:
                self._back_up(chat)
        self.report.groups = len(self._chats)
        return self.report

    def _open(self, group_id: str, bot_ids: set[str]) -> Chat | None:
        settings = self._workspace.settings.for_group(group_id)
        if settings.mode is Mode.OFF:
            return None
        collector = settings.collector or min(bot_ids, key=numeric_order)
        with self._workspace.store.write() as connection:
            add_local_bots(connection, bot_ids)
            self._chats |= lock_chats(connection, {group_id: collector})
        return self._chats[group_id]

    def _back_up(self, chat: Chat) -> None:
        workspace, folder = self._workspace, self._workspace.folder(chat)
        with workspace.lock(chat):
            if any(backup.version == V2 for backup in list_backups(folder)):
                return
            with workspace.store.read() as connection:
                anyone_forgotten = bool(read_erasures(connection))
            # These pairs name no authors. One with no example, or no authors there, might be anyone's.
            barred = {
                Fate.FORGOTTEN,
                Fate.RECALLED,
                *((None, Fate.UNKNOWN_AUTHOR) if anyone_forgotten else ()),
            }
            entries = []
            for entry in self._v2_entries[chat.group_id]:
                kept = [p for p in entry.direct_pairs if self._v2_fates[p.source_example_id] not in barred]
                entries.append(entry.model_copy(update={"direct_pairs": kept}))
            keep(folder, V2, V2Profiles(profiles=entries).model_dump_json().encode(), workspace.clock())
        self.report.backups += 1


def _v2_entries(path: Path) -> dict[str, list[V2Profile]]:
    """By group. A v3 profile holds nothing that its examples do not."""
    if not path.is_file():
        return {}
    if path.stat().st_size > MAX_PROFILES_BYTES:
        raise InputError(f"{path} is larger than {MAX_PROFILES_BYTES // 2**20} MB.")
    try:
        profiles = PallasProfiles.model_validate_json(path.read_text(encoding="utf-8-sig", errors="replace"))
    except ValidationError as error:
        raise InputError(f"{path} is not a Pallas-Bot profile ({first_problem(error)}).") from None
    by_group: defaultdict[str, list[V2Profile]] = defaultdict(list)
    for entry in profiles.profiles if profiles.is_v2 else ():
        check_folder_id(f"Each bot_id in {path}", entry.bot_id)
        check_folder_id(f"Each group_id in {path}", entry.group_id)
        by_group[entry.group_id].append(entry)
    return dict(by_group)


def _read_examples(path: Path) -> Iterator[PallasExample | BadLine]:
    with TextFiles("utf-8").open(path) as file:  # as Pallas-Bot writes it
        yield from read_each(numbered_lines(file), _read_example)


def _read_example(line: str) -> Iterator[PallasExample]:
    try:
        yield PallasExample.model_validate_json(check_decoded(line))
    except ValidationError as error:
        raise InputError(first_problem(error)) from None
