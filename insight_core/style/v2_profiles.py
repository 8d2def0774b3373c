"""Reading a Pallas v2 profiles.json. Its direct pairs are all that guidance can use."""

from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field, model_validator

from insight_core.base.materialized import Document, read_document
from insight_core.base.settings.learning import ProfileSettings
from insight_core.style.documents import GROUP_CHAT, DirectPair, Profile
from insight_core.style.profile import build_profile


class V2Pair(DirectPair):
    source_example_id: str = ""


class V2Profile(Document):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    bot_id: str
    group_id: str
    scene: str = GROUP_CHAT
    human_only: bool = False
    direct_pairs: list[V2Pair] = Field(default_factory=list)


class V2Profiles(Document):
    schema_version: int = Field(2, le=2)
    profiles: list[V2Profile]

    @model_validator(mode="before")
    @classmethod
    def _from_a_bare_list(cls, content: Any) -> Any:
        return {"profiles": content} if isinstance(content, list) else content


def read_v2_profile(path: Path, bot_id: str, group_id: str) -> Profile:
    """One file holds every group, and other bots' words too wherever `human_only` is not set."""
    pairs = [
        pair
        for entry in read_document(path, V2Profiles).profiles
        if entry.group_id == group_id and entry.scene == GROUP_CHAT and entry.human_only
        for pair in entry.direct_pairs
    ]
    return build_profile(bot_id, group_id, [], ProfileSettings()).model_copy(update={"direct_pairs": pairs})
