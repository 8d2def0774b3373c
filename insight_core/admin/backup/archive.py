"""A backup's format: a zip of a SQLite home, less what can be rebuilt from its database."""

import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from pydantic import BaseModel, ValidationError

from insight_core.base.errors import InputError
from insight_core.base.home import Home
from insight_core.base.settings.learning import V2
from insight_core.pipeline.rebuild import FILE_NAMES
from insight_core.style.backups import version_of
from insight_core.style.documents import PROFILES_FILE

_MANIFEST = "group-insight-backup.json"
_FORMAT = 1
_LAYOUT = Home(Path())


class BadBackupError(InputError):
    def __init__(self, file: Path, cause: str) -> None:
        super().__init__(f"{file} cannot be restored: {cause}.")


class _Manifest(BaseModel):
    format: int


def state_files(home: Home) -> list[Path]:
    """Those outside the groups' folders that a restore puts back as they were."""
    return [home.token_file, home.tuned_link_model, home.demo_mark]


def kept_files(home: Home) -> Iterator[Path]:
    """The files that the database cannot rebuild."""
    yield from filter(Path.is_file, _single_files(home))
    for path in filter(Path.is_file, home.groups.glob("*/*/**/*")):
        is_view = path.name in FILE_NAMES and path.parents[2] == home.groups
        if _is_allowed(_name(home, path)) and path.suffix != ".tmp" and (not is_view or _is_v2(path)):
            yield path


def draft_of(file: Path) -> Path:
    return file.with_name(f".{file.name}.tmp")


@contextmanager
def packing(file: Path, home: Home, database: Path) -> Iterator[None]:
    """Pack the home's files, then the database as the block leaves it. `file` is whole or not there."""
    draft = draft_of(file)
    draft.unlink(missing_ok=True)
    try:
        with open(draft, "xb", opener=partial(os.open, mode=0o600)) as stream:
            with ZipFile(stream, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
                archive.writestr(_MANIFEST, _Manifest(format=_FORMAT).model_dump_json())
                for path in kept_files(home):
                    with suppress(FileNotFoundError):  # a sweep pruned it meanwhile
                        archive.writestr(_name(home, path), path.read_bytes())
                yield
                archive.write(database, _LAYOUT.database_file.as_posix())
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(file)
    except OSError as error:
        raise OSError(f"Cannot write {file}: {error.strerror or error}") from None
    finally:
        draft.unlink(missing_ok=True)


def unpack(file: Path, home: Home) -> None:
    """Into an empty folder. Every file's checksum is tested."""
    try:
        with ZipFile(file) as archive:
            members = _checked_members(file, archive)
            if (size := sum(member.file_size for member in members)) > shutil.disk_usage(home.root).free:
                raise OSError(f"{file} unpacks to {size / 1e6:,.0f} MB, more than is free in {home.root}.")
            for member in members:
                archive.extract(member, home.root)
    except BadZipFile, EOFError, zlib.error, NotImplementedError, ValueError:
        raise BadBackupError(file, "it is cut short, damaged or not a zip file") from None
    except FileExistsError, NotADirectoryError:
        raise BadBackupError(file, "it gives one name to a file and a folder") from None


def _checked_members(file: Path, archive: ZipFile) -> list[ZipInfo]:
    members = {member.filename: member for member in archive.infolist() if not member.is_dir()}
    if _MANIFEST not in members:
        raise BadBackupError(file, "it is not a backup of Group Insight")
    for member in members.values():
        if member.flag_bits & 1 or member.compress_type not in {ZIP_STORED, ZIP_DEFLATED}:
            raise BadBackupError(file, "it is encrypted, or compressed in a way that no backup is")
        if member.header_offset < 0:
            raise BadZipFile
    with archive.open(members.pop(_MANIFEST)) as manifest:
        try:
            version = _Manifest.model_validate_json(manifest.read(65_536)).format
        except ValidationError:
            raise BadBackupError(file, f"its {_MANIFEST} is damaged") from None
    if version > _FORMAT:
        raise BadBackupError(file, "a newer release wrote it")
    for name in members:
        if not _is_allowed(name):
            raise BadBackupError(file, f"it holds {name[:100]!r}, a path that no backup has")
    if _LAYOUT.database_file.as_posix() not in members:
        raise BadBackupError(file, "it holds no database")
    return list(members.values())


def _is_allowed(name: str) -> bool:
    parts = name.split("/")
    if "\\" in name or {"", ".", ".."} & set(parts):
        return False
    path = Path(name)
    return path in {_LAYOUT.database_file, *_single_files(_LAYOUT)} or _LAYOUT.groups in path.parents[2:]


def _single_files(home: Home) -> list[Path]:
    return [home.settings_file, home.dagster_config, home.erasure_list, *state_files(home)]


def _is_v2(path: Path) -> bool:
    """Such a profile came from elsewhere, and no sweep has backed it up yet."""
    return path.name == PROFILES_FILE and version_of(path.read_bytes()) == V2


def _name(home: Home, path: Path) -> str:
    return path.relative_to(home.root).as_posix()
