"""Recognizing banned words without keeping them."""

import re
from collections.abc import Iterable
from enum import StrEnum
from functools import cached_property
from typing import Annotated, Literal

from pydantic import Field, field_serializer

from insight_core.base.files import digest
from insight_core.base.materialized import Document
from insight_core.base.safety.obfuscation import unmask
from insight_core.base.text import squeeze
from insight_core.style.similarity import PARTICLES

REVIEW_FILE = "review.json"

# Four Chinese characters or twelve letters. Anything shorter is part of too many innocent lines.
_DISTINCTIVE_BYTES = 12
_CLOSING_PARTICLES = re.compile(f"(?<=[^{PARTICLES}])[{PARTICLES}]+$")


def fingerprint(line: str) -> str:
    """`span:digest`. The span is the length to look for inside longer text, or 0 for whole lines only."""
    words = _wording(line)
    return _fingerprint(words, len(words) if len(words.encode()) >= _DISTINCTIVE_BYTES else 0)


def _fingerprint(words: str, span: int) -> str:
    return f"{span}:{digest(words.encode())}"


def _wording(line: str) -> str:
    plain = unmask(line)
    return _CLOSING_PARTICLES.sub("", squeeze(plain)) or "".join(plain.split())


class Standing(StrEnum):
    BANNED = "banned"
    UNLEARNED = "unlearned"  # with everything else that its member taught
    APPROVED = "approved"
    AWAITING_APPROVAL = "awaiting_approval"
    UNREVIEWED = "unreviewed"


class Review(Document):
    """review.json: the operator's rulings, in a form that holds for any profile, however old."""

    schema_version: Literal[1] = 1
    banned_lines: frozenset[Annotated[str, Field(pattern=r"^[0-9]+:")]] = frozenset()
    banned_examples: frozenset[str] = frozenset()
    unlearned_examples: frozenset[str] = frozenset()
    approved_examples: frozenset[str] = frozenset()
    pin: str | None = None

    def bans(self, text: str) -> bool:
        if not self.banned_lines:
            return False
        words = _wording(text)
        return _fingerprint(words, 0) in self.banned_lines or any(
            _fingerprint(words[start : start + span], span) in self.banned_lines
            for span in self._spans
            for start in range(len(words) - span + 1)
        )

    def standing(self, example_id: str, texts: Iterable[str] = (), *, require_approval: bool) -> Standing:
        if example_id in self.banned_examples or any(map(self.bans, texts)):
            return Standing.BANNED
        if example_id in self.unlearned_examples:
            return Standing.UNLEARNED
        if example_id in self.approved_examples:
            return Standing.APPROVED
        return Standing.AWAITING_APPROVAL if require_approval else Standing.UNREVIEWED

    def allows(self, example_id: str, texts: Iterable[str] = (), *, require_approval: bool = False) -> bool:
        standing = self.standing(example_id, texts, require_approval=require_approval)
        return standing in {Standing.APPROVED, Standing.UNREVIEWED}

    @cached_property
    def _spans(self) -> set[int]:
        return {int(line.partition(":")[0]) for line in self.banned_lines} - {0}

    @field_serializer("banned_lines", "banned_examples", "unlearned_examples", "approved_examples")
    def _in_order(self, values: frozenset[str]) -> list[str]:
        return sorted(values)


NO_RULINGS = Review()
