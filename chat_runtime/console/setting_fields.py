"""A group's settings as the fields of a form, drawn from the settings model."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import Enum
from functools import reduce
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from insight_core.base.errors import InputError, validated
from insight_core.base.settings.editing import Changes
from insight_core.base.settings.model import overlay

_SET_ELSEWHERE = {"collector", "active_pipeline"}  # by `insight rebind`, and by rolling back


@dataclass(frozen=True)
class Setting:
    section: str  # empty at the top level
    key: str
    kind: Any
    value: object

    @property
    def name(self) -> str:
        return f"{self.section}.{self.key}".removeprefix(".")

    @property
    def is_list(self) -> bool:
        return isinstance(self.value, tuple)

    @property
    def is_prose(self) -> bool:
        return self.name == "persona.description"

    @property
    def choices(self) -> list[str]:
        if isinstance(self.value, Enum):
            return [each.value for each in type(self.value)]
        return ["true", "false"] if isinstance(self.value, bool) else []

    @property
    def text(self) -> str:
        if isinstance(self.value, tuple):
            return "\n".join(map(str, self.value))
        return str(self.value).lower() if isinstance(self.value, bool) else str(self.value)

    def change_to(self, text: str) -> Changes:
        given = [line.strip() for line in text.splitlines() if line.strip()] if self.is_list else text
        try:
            change = {self.key: to_jsonable_python(validated(self.kind, given))}
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None
        return {self.section: change} if self.section else change


def settings_in(model: BaseModel, section: str = "") -> Iterator[Setting]:
    for key, field in type(model).model_fields.items():
        if isinstance(value := getattr(model, key), BaseModel):
            yield from settings_in(value, key)
        elif key not in _SET_ELSEWHERE:
            yield Setting(section, key, field.annotation, value)


def changes_in(form: Mapping[str, str], model: BaseModel) -> Changes:
    """Only the fields that were edited, each against the value that its form was drawn with."""
    edited = (
        each.change_to(typed)
        for each in settings_in(model)
        if each.name in form
        and (typed := _plain(form[each.name])) != _plain(form.get(f"was:{each.name}", each.text))
    )
    return reduce(overlay, edited, Changes())


def _plain(text: str) -> str:
    return text.replace("\r\n", "\n").strip()
