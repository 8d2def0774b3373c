"""How an asset is described, and what its function returns."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from inspect import formatannotation
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Table

from insight_core.base.files import digest
from insight_core.pipeline.record import GroupRecord


class Cadence(Enum):
    SWEEP = auto()
    REFRESH = auto()  # every 20 minutes, as well as in the sweep
    EXPERIMENT = auto()  # in the sweep, once the bot has replied in the group
    REQUEST = auto()  # in no routine sweep: only when someone asks for it


@dataclass(frozen=True)
class Report:
    """What may be told of an asset: counts, and never chat text or member ids."""

    version: str
    rows: int
    figures: Mapping[str, float | str]
    tables: Mapping[str, Mapping[Any, int]]
    waiting: int

    @property
    def fingerprint(self) -> str:
        tables = {title: sorted(table.items()) for title, table in self.tables.items()}
        return digest(repr((self.version, self.figures, tables, self.waiting)).encode())


@dataclass(frozen=True)
class Built:
    content: bytes
    rows: int
    figures: Mapping[str, float | str]
    tables: Mapping[str, Mapping[Any, int]] = field(default_factory=dict)
    waiting: int = 0  # how many of the stage's `paid_work` the LLM has yet to see

    def report(self) -> Report:
        return Report(digest(self.content), self.rows, self.figures, self.tables, self.waiting)


@dataclass(frozen=True, kw_only=True)
class Asset:
    name: str
    description: str
    upstream: tuple[str, ...] = ()
    columns: Mapping[str, str]  # each one's type
    lineage: Mapping[str, list[str]] = field(default_factory=dict)  # by column: each `asset.column` behind it
    code_version: str = "1"  # raise it when the same input gives other output
    paid_work: str | None = None  # what it sends to the LLM, in the plural


@dataclass(frozen=True, kw_only=True)
class Stage(Asset):
    """An asset with a file for each group, which `build` makes from the database."""

    file: str
    build: Callable[[GroupRecord], Built]
    cadence: Cadence = Cadence.SWEEP
    holds_words: bool = True  # so a recall rebuilds it at once
    deferred: bool = False  # erasing a pair deletes the file, and the next sweep writes it again


def columns_of(row: type[BaseModel] | Table) -> dict[str, str]:
    if isinstance(row, Table):
        return {column.name: str(column.type).lower() for column in row.columns}
    types = {name: formatannotation(each.annotation) for name, each in row.model_fields.items()}
    return {name: re.sub(r"\w+\.", "", qualified) for name, qualified in types.items()}
