"""Ids are opaque strings. Bot and group ids also name folders and partitions, so they are restricted."""

from typing import Annotated

from pydantic import AfterValidator, StringConstraints, TypeAdapter, ValidationError

from insight_core.base.errors import InputError

FOLDER_ID_RULE = "an id of up to 64 letters, digits, '_' and '-'"
_LONGEST_FILE_NAME = 255  # in bytes


def _fits_a_file_name(name: str) -> str:
    if len(name.encode()) > _LONGEST_FILE_NAME:
        raise ValueError("is too long to name a folder")
    return name


FolderId = Annotated[
    str,
    StringConstraints(pattern=r"^[\w-]+(?:[.@][\w-]+)*$", max_length=64),
    AfterValidator(_fits_a_file_name),
]
OpaqueId = Annotated[str, StringConstraints(pattern=r"^[^\x00-\x1f]+$", max_length=128)]


def numeric_order(account: str) -> tuple[int, str]:
    return len(account), account


def check_folder_id(place: str, value: str) -> None:
    try:
        TypeAdapter(FolderId).validate_python(value)
    except ValidationError:
        raise InputError(f"{place} must be {FOLDER_ID_RULE}") from None


def check_user_id(value: str) -> None:
    try:
        TypeAdapter(OpaqueId).validate_python(value)
    except ValidationError:
        raise InputError("A user id has 1 to 128 characters, none of them a control character.") from None
