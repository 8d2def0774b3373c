"""The small files in data/health/. They are not in the database, since that may be what is down."""

import logging
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from insight_core.base.files import write_if_changed
from insight_core.base.home import Home

log = logging.getLogger(__name__)


_BLOCK = 16_384


def record_path(home: Home, name: str) -> Path:
    return home.data / "health" / f"{name}.json"


def record_lock(home: Home, name: str) -> FileLock:
    return home.lock(f"health-{name}")


def read_record[Record: BaseModel](path: Path, model: type[Record]) -> Record | None:
    try:
        return model.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        return None
    except ValidationError:
        log.warning("%s is damaged, and is started afresh.", path)
        return None


def write_record(path: Path, record: BaseModel) -> None:
    """The caller holds its lock. It is padded, so that on a full disk it can still be changed in place."""
    content = record.model_dump_json().encode()
    try:
        write_if_changed(path, content.ljust((len(content) // _BLOCK + 2) * _BLOCK))
    except OSError:
        if not path.exists() or len(content) > (size := path.stat().st_size):
            raise
        with path.open("r+b") as file:
            file.write(content.ljust(size))
