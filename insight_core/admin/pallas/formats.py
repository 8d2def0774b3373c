"""Pallas-Bot's examples.jsonl and profiles.json, as far as we read and write them."""

import re
from enum import StrEnum
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, StrictBool, StrictInt

from insight_core.base.materialized import Document
from insight_core.base.messages.segments import tidy
from insight_core.base.text import one_line
from insight_core.models.labels import Action, Form, Intensity, Manner, Relation
from insight_core.style.documents import GROUP_CHAT
from insight_core.style.v2_profiles import V2Profiles

HUMAN_PAIR = "human_pair"
MAX_REPLY_LENGTH = 80
_MAX_TEXT_LENGTH = 240
_YEAR_2100 = 4_102_444_800
_EXAMPLE_ID = re.compile(r"-?[0-9]+:([^\x00-\x1f]{1,128}):[0-9]+")

_Id = Annotated[StrictInt, Field(gt=-(2**63), lt=2**63)]
_Text = Annotated[str, AfterValidator(lambda text: one_line(tidy(text))[:_MAX_TEXT_LENGTH])]


class PallasLabel(Document):
    version: int = 2
    interaction_actions: list[str] = Field(default_factory=list)
    semantic_relations: list[str] = Field(default_factory=list)
    intensity: str = ""
    forms: list[str] = Field(default_factory=list)
    # Version 1 has neither, and only accepted pairs were stored.
    is_reply_pair: StrictBool = True
    transferable: StrictBool = True

    @property
    def action(self) -> Action | None:
        return _first_known(Action, self.interaction_actions)

    def manner(self, action: Action) -> Manner:
        """With Pallas-Bot's defaults for what the label leaves out."""
        return Manner(
            action,
            _first_known(Relation, self.semantic_relations) or Relation.ECHO,
            _first_known(Form, self.forms) or Form.SHORT,
            _first_known(Intensity, [self.intensity]) or Intensity.NEUTRAL,
        )


class PallasExample(Document):
    """One line of examples.jsonl."""

    example_id: str
    created_at: int = Field(ge=0, lt=_YEAR_2100)
    bot_id: _Id
    group_id: _Id
    scene: str
    trigger_text: _Text
    reply_text: _Text
    label: PallasLabel
    source_kind: str = "legacy_unknown"
    trigger_user_id: _Id = 0
    reply_user_id: _Id = 0
    pair_relation: Literal["quoted", "adjacent"] = "adjacent"
    reply_is_bot: bool = False
    pair_kind: str | None = None  # we go by the two user ids

    @property
    def reply_message_id(self) -> str:
        """Empty if the example's id does not hold one."""
        parts = _EXAMPLE_ID.fullmatch(self.example_id)
        return parts[1] if parts else ""

    @property
    def has_known_authors(self) -> bool:
        return self.source_kind == HUMAN_PAIR and bool(self.trigger_user_id and self.reply_user_id)

    @property
    def is_group_chat(self) -> bool:
        return self.scene == GROUP_CHAT


class PallasProfiles(V2Profiles):
    """profiles.json in either version: 3 only adds to the entries of 2."""

    schema_version: int = Field(2, le=3)

    @property
    def is_v2(self) -> bool:
        return self.schema_version < 3


def as_integer(account: str) -> int | None:
    """None unless Pallas-Bot could hold the id and give it back unchanged."""
    return int(account) if re.fullmatch(r"-?[1-9][0-9]{0,17}", account) else None


def _first_known[Word: StrEnum](vocabulary: type[Word], words: list[str]) -> Word | None:
    known: dict[Any, Word] = {each.value: each for each in vocabulary}
    spelled = ("_".join(word.lower().split()) for word in words)
    return next((known[word] for word in spelled if word in known), None)
