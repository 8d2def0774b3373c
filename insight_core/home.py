"""Where a deployment keeps its settings and state."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from filelock import FileLock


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
    def backups(self) -> Path:
        """Where `insight backup` writes by default."""
        return self.data / "backups"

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
        return FileLock(self.data / "locks" / f"{name}.lock")

    def lock_names(self, pattern: str) -> list[str]:
        """Those that may be held."""
        return sorted(path.stem for path in (self.data / "locks").glob(f"{pattern}.lock"))

    @contextmanager
    def serving(self) -> Iterator[None]:
        """Wait for any rebind to end, and keep the next one out."""
        with self.lock("rebind"):
            held = self.lock(f"serve-{os.getpid()}").acquire()
        with held as lock:
            yield
        with suppress(PermissionError):  # on Windows, while a rebind has it open
            Path(lock.lock_file).unlink(missing_ok=True)
