"""Reading materialized files, once or for as long as a process runs."""

import logging
import time
from collections.abc import Callable
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from insight_core.base.errors import DamagedFileError, InsightError, NotFoundError, first_problem

log = logging.getLogger(__name__)


class Document(BaseModel):
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)


def read_document[Model: BaseModel](path: Path, model: type[Model]) -> Model:
    try:
        return model.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        raise NotFoundError(f"{path} does not exist. Run `insight sweep`.") from None
    except ValidationError as error:
        raise DamagedFileError(
            f"{path} is damaged ({first_problem(error)}). Run `insight sweep --rebuild`."
        ) from None


class Watched[T]:
    """A file's loaded content, kept current. If the file goes missing or bad, the last good copy stays."""

    def __init__(self, path: Path, load: Callable[[Path], T], check_every: float = 1.0) -> None:
        self.problem: str | None = None
        self._path = path
        self._load = load
        self._check_every = check_every
        self._value: T | None = None
        self._stamp: tuple[int, int, int] | None = None
        self._next_check = 0.0

    def get(self) -> T | None:
        """None until there has been a good copy."""
        if (now := time.monotonic()) >= self._next_check:
            self._next_check = now + self._check_every
            self.refresh()
        return self._value

    def refresh(self) -> None:
        try:
            if (stamp := self._stamp_now()) != self._stamp:
                self._stamp = stamp
                self._value, self.problem = self._load(self._path), None
        except InsightError as error:
            self._report(error)
        except OSError as error:
            self._stamp = None  # the file may only be busy, so it is tried again even if it does not change
            self._report(error)

    def _report(self, error: Exception) -> None:
        if str(error) != self.problem:
            self.problem = str(error)
            outcome = "No good copy is loaded." if self._value is None else "Keeping the last good copy."
            log.warning("%s %s", error, outcome)

    def _stamp_now(self) -> tuple[int, int, int] | None:
        try:
            status = self._path.stat()
        except FileNotFoundError, NotADirectoryError:
            return None
        return status.st_mtime_ns, status.st_size, status.st_ino
