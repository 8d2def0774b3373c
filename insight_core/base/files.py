"""Reading and writing whole files."""

import hashlib
import os
from functools import partial
from pathlib import Path

from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_fixed


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def write_if_changed(path: Path, content: bytes, mode: int = 0o666) -> bool:
    """Replace `path` in one step, so that no reader sees half a file. The caller holds its lock."""
    if path.exists() and path.read_bytes() == content:
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    # One fixed name: the next write clears whatever a killed writer left behind.
    draft = path.with_name(f".{path.name}.tmp")
    draft.unlink(missing_ok=True)
    try:
        with open(draft, "xb", opener=partial(os.open, mode=mode)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:  # a full disk's error names no file, and half a draft would keep it full
        draft.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, str(path)) from None
    _replace(draft, path)
    return True


# Windows refuses the rename while a reader has the old file open.
@retry(
    retry=retry_if_exception_type(PermissionError),
    stop=stop_after_attempt(10),
    wait=wait_fixed(0.05),
    reraise=True,
)
def _replace(draft: Path, path: Path) -> None:
    draft.replace(path)
