"""The warning that stands between a member's request to be forgotten and the erasure."""

from dataclasses import dataclass

from insight_core.workspace import Workspace


@dataclass(frozen=True, slots=True)
class _Warning:
    text: str
    until: float
    is_delivered: bool


class ErasureWarnings:
    """By chat and member. They are held in memory: after a restart, the member asks again."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._open: dict[tuple[str, str], _Warning] = {}

    def issue(self, chat_id: str, user_id: str, text: str) -> None:
        now = self._workspace.clock()
        self._open = {asker: each for asker, each in self._open.items() if each.until > now}
        self._open[chat_id, user_id] = _Warning(text, self._deadline(), is_delivered=False)

    def note_delivery(self, chat_id: str, user_id: str, sent: str) -> None:
        """A sidecar's host may have sent other words, which warn of nothing."""
        if (warning := self._find(chat_id, user_id)) and warning.text in sent:
            self._open[chat_id, user_id] = _Warning(warning.text, self._deadline(), is_delivered=True)

    def was_delivered(self, chat_id: str, user_id: str) -> bool:
        return (warning := self._find(chat_id, user_id)) is not None and warning.is_delivered

    def is_owed(self, chat_id: str, user_id: str) -> bool:
        return (warning := self._find(chat_id, user_id)) is not None and not warning.is_delivered

    def close(self, chat_id: str, user_id: str) -> None:
        """The member has answered it, one way or the other. One that is still on its way stays."""
        if self.was_delivered(chat_id, user_id):
            del self._open[chat_id, user_id]

    def _find(self, chat_id: str, user_id: str) -> _Warning | None:
        warning = self._open.get((chat_id, user_id))
        return warning if warning and warning.until > self._workspace.clock() else None

    def _deadline(self) -> float:
        return self._workspace.clock() + self._workspace.settings.memory.confirm_seconds
