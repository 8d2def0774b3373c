"""Each group's materialized files, loaded once and reloaded when they change."""

from dataclasses import dataclass

from insight_core.base.messages.private import private_peer
from insight_core.db.chats import Chat, all_groups, find_chat
from insight_core.experiment.breaker import BreakerView
from insight_core.experiment.verdicts import VERDICT_FILE, fleet_verdict_file
from insight_core.lexicon.reader import Lexicon
from insight_core.protocols.book import ProtocolBook
from insight_core.style.learned import LearnedStyle
from insight_core.workspace import Workspace


@dataclass(frozen=True, slots=True)
class GroupFiles:
    chat: Chat
    style: LearnedStyle
    protocols: ProtocolBook
    breaker: BreakerView
    lexicon: Lexicon


class GroupFileCache:
    def __init__(self, workspace: Workspace) -> None:
        self.fleet_breaker = BreakerView(fleet_verdict_file(workspace.home))
        self._workspace = workspace
        self._groups: dict[str, GroupFiles] = {}

    def load_all(self) -> None:
        """Spares each group's first turn the reading, and gives a file damaged later a good copy to keep."""
        with self._workspace.store.read() as connection:
            chats = all_groups(connection)
        for chat in chats:
            files = self._open(chat)
            settings = self._workspace.settings.for_group(chat.group_id)
            files.style.guidance("", settings, self._workspace.safety(chat.group_id))
            files.style.shape()
            files.style.voice()
            files.breaker.allows_injection()
            files.lexicon.trending(self._workspace.clock())
        self.fleet_breaker.allows_injection()

    def group(self, chat_id: str) -> GroupFiles | None:
        """None for a private chat, and for a group that has never been seen."""
        if chat_id in self._groups or private_peer(chat_id):
            return self._groups.get(chat_id)
        with self._workspace.store.read() as connection:
            chat = find_chat(connection, chat_id)
        return self._open(chat) if chat else None

    def drop(self, chat_id: str) -> None:
        """Its files are read anew at once, where they would otherwise be within a second."""
        self._groups = {each: files for each, files in self._groups.copy().items() if each != chat_id}

    def drop_all(self) -> None:
        self._groups = {}

    def problems(self) -> list[str]:
        found = [self.fleet_breaker.problem]
        for files in self._groups.values():
            readers = files.protocols, files.breaker, files.lexicon
            found += [*files.style.problems, *(reader.problem for reader in readers)]
        return [problem for problem in found if problem]

    def _open(self, chat: Chat) -> GroupFiles:
        folder = self._workspace.folder(chat)
        breaker = BreakerView(folder / VERDICT_FILE)
        files = GroupFiles(chat, LearnedStyle(folder), ProtocolBook(folder), breaker, Lexicon(folder))
        return self._groups.setdefault(chat.group_id, files)
