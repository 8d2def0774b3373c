"""Where a deployment keeps its settings and state."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from insight_core.base.errors import InputError

ERASURE_LOCK = "erasure"  # also held by whoever copies the store, as a copy must not slip past an erasure
OPENING_LOCK = "migration"  # no store is opened while it is held
SOLE_USE_LOCK = "sole-use"  # held by a rebind, a restore or a move
# Whoever holds one of these keeps ids or an address in memory, and would go on using them.
_BUSY_LOCKS = {
    "up": "`insight up`",
    "serve-*": "`insight serve`",
    "command-*": "`insight dagster`",
    "run-*": "A sweep",
    "extraction-*": "Memory extraction",
    "pallas": "A pull from Pallas-Bot",
}


@dataclass(frozen=True)
class Home:
    root: Path

    @classmethod
    def from_environment(cls) -> Self:
        return cls(Path(os.environ.get("INSIGHT_HOME") or ".").expanduser().resolve())

    @property
    def settings_file(self) -> Path:
        return self.root / "insight.toml"

    @property
    def last_good_settings(self) -> Path:
        return self.data / "last_good_settings.toml"

    @property
    def data(self) -> Path:
        return self.root / "data"

    @property
    def database_file(self) -> Path:
        return self.data / "insight.db"

    @property
    def tuned_link_model(self) -> Path:
        return self.data / "reply_link_model.npz"

    @property
    def portraits(self) -> Path:
        """Holds `<bot>/<user>.md`."""
        return self.data / "portraits"

    @property
    def erasure_list(self) -> Path:
        return self.data / "erasures.json"

    @property
    def retraction_list(self) -> Path:
        return self.data / "retractions.jsonl"

    @property
    def backups(self) -> Path:
        """Where `insight backup` writes by default."""
        return self.data / "backups"

    @property
    def backup_list(self) -> Path:
        """Names the backups that are in this home but outside `backups`."""
        return self.data / "other_backups.json"

    @property
    def staging(self) -> Path:
        return self.data / ".staging"

    @property
    def token_file(self) -> Path:
        return self.data / "token"

    @property
    def demo_mark(self) -> Path:
        return self.data / "made-up"

    @property
    def dagster_config(self) -> Path:
        return self.dagster / "dagster.yaml"

    @property
    def dagster(self) -> Path:
        return self.root / "dagster_home"

    @property
    def groups(self) -> Path:
        return self.data / "groups"

    def group_folder(self, bot_id: str, group_id: str) -> Path:
        return self.groups / bot_id / group_id

    def lock(self, name: str) -> FileLock:
        """A lock across processes, which the system releases if its holder is killed."""
        self.data.mkdir(mode=0o700, parents=True, exist_ok=True)  # the lock would make it for all to read
        return FileLock(self.data / "locks" / f"{name}.lock")

    @contextmanager
    def holding(self, name: str, *, blocking: bool = True) -> Iterator[None]:
        """For a lock that is named after its one holder, so that its file can go with it."""
        with self.lock(name).acquire(blocking=blocking) as lock:
            yield
        with suppress(PermissionError):  # on Windows, while another process has it open
            Path(lock.lock_file).unlink(missing_ok=True)

    def is_held(self, name: str) -> bool:
        """Whether whoever was `holding` it still lives."""
        with suppress(Timeout), self.holding(name, blocking=False):
            return False
        return True

    def lock_names(self, pattern: str) -> list[str]:
        """Those that may be held."""
        return sorted(path.stem for path in (self.data / "locks").glob(f"{pattern}.lock"))

    @contextmanager
    def alone(self, action: str) -> Iterator[None]:
        """Refuse if the product is running here, and keep it from starting."""
        with self.lock(SOLE_USE_LOCK), ExitStack() as held:
            for pattern, holder in _BUSY_LOCKS.items():
                for name in self.lock_names(pattern):
                    try:
                        held.enter_context(self.lock(name).acquire(blocking=False))
                    except Timeout:
                        raise InputError(
                            f"{holder} is running in {self.root}. Stop it, then {action}."
                        ) from None
            yield

    @contextmanager
    def serving(self, kind: str = "serve") -> Iterator[None]:
        """Wait for whoever needs to be `alone`, and keep the next one out."""
        with ExitStack() as held:
            with self.lock(SOLE_USE_LOCK):
                held.enter_context(self.holding(f"{kind}-{os.getpid()}"))
            yield
