"""An opened home: its folders, settings, store and clock."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Self

from filelock import FileLock
from sqlalchemy import URL, Connection

from insight_core.base.clock import Clock, day_of
from insight_core.base.errors import NotFoundError
from insight_core.base.home import OPENING_LOCK, Home
from insight_core.base.messages.speakers import Speakers
from insight_core.base.safety import SafetyFilter, safety_filter
from insight_core.base.settings import Settings, load_settings
from insight_core.base.settings.llm import LlmSettings
from insight_core.base.settings.recall import EmbedderSettings
from insight_core.db import Store
from insight_core.db.chats import Chat
from insight_core.db.database import database_url
from insight_core.db.history import speakers_of

if TYPE_CHECKING:  # imported when needed, so that a command that uses neither starts sooner
    from insight_core.llm import Gate
    from insight_core.memory.recall import Recaller


def store_url(home: Home, settings: Settings) -> URL:
    configured = settings.database_url and settings.database_url.get_secret_value()
    return database_url(configured or None, home.database_file)


@dataclass
class Workspace:
    home: Home
    settings: Settings  # the chat runtime replaces them when the file changes
    store: Store
    clock: Clock = time.time
    clock_skew: float = 0  # seconds that `clock` is ahead of the chat platform's; the runtime measures it

    @classmethod
    def open(
        cls, home: Home, settings: Settings | None = None, *, create: bool = True, strict: bool = False
    ) -> Self:
        """Without `create`, a home that holds no store is refused: it is most likely the wrong folder."""
        # A move or a restore may change the settings, so they are read only once it has ended.
        with home.lock(OPENING_LOCK) if create or home.data.is_dir() else nullcontext():
            settings = settings or load_settings(home, strict=strict)
            store = Store(store_url(home, settings))
            exists = store.exists()
        if not (exists or create):
            store.close()
            raise NotFoundError(
                f"Nothing is stored in {home.root}. Run `insight import FILE` there, or set INSIGHT_HOME."
            )
        with home.lock(OPENING_LOCK):
            store.migrate()
        return cls(home, settings, store)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.store.close()

    def chat_time(self) -> float:
        """Now, by the clock that stamps messages."""
        return self.clock() - self.clock_skew

    def today(self) -> str:
        return day_of(self.clock(), self.settings.timezone)

    def folder(self, chat: Chat) -> Path:
        return self.home.group_folder(chat.bot_id, chat.group_id)

    def lock(self, chat: Chat) -> FileLock:
        """Held from reading a group's rows to writing what follows from them."""
        return self.home.lock(f"group-{chat.id}")

    def safety(self, group_id: str) -> SafetyFilter:
        return safety_filter(self.settings.for_group(group_id).blocklist)

    def speakers(self, connection: Connection, group_id: str) -> Speakers:
        return speakers_of(connection, self.settings.for_group(group_id).other_bots)

    def gate(self) -> Gate:
        from insight_core.llm import Gate

        return Gate(self.home, self.store, lambda: self.settings, self.clock)

    def recaller(self, gate: Gate) -> Recaller:
        from insight_core.memory.recall import Recaller

        return Recaller(self.store, gate, lambda: self.settings, self.clock)


@contextmanager
def scratch_workspace(settings: Settings) -> Iterator[Workspace]:
    """The same settings over an empty store, which is deleted afterwards.

    It has no endpoint, as its calls would be counted nowhere. Those go through the real home's gate.
    """
    unpaid = {"database_url": None, "llm": LlmSettings(), "embedder": EmbedderSettings()}
    with (
        TemporaryDirectory(prefix="insight-") as folder,
        Workspace.open(Home(Path(folder)), settings.model_copy(update=unpaid)) as workspace,
    ):
        yield workspace
