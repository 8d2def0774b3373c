"""The materialized files: the contract between the pipeline and whatever reads it."""

from enum import StrEnum
from typing import Literal

from pydantic import Field

from insight_core.base.materialized import Document
from insight_core.models.labels import Action, Form, Intensity, Relation
from insight_core.models.pairs import PairKind

EXAMPLES_FILE = "examples.jsonl"
PROFILES_FILE = "profiles.json"
REPLY_SHAPE_FILE = "reply_shape.json"
GROUP_CHAT = "group_chat"


class ExampleLabel(Document):
    is_reply_pair: bool = True
    transferable: bool = True
    action: Action
    relation: Relation
    form: Form
    intensity: Intensity
    labeller: str
    model: str
    prompt_hash: str
    certainty: float = 1.0


class ExampleRow(Document):
    """One line of examples.jsonl."""

    example_id: str
    created_at: int
    bot_id: str
    group_id: str
    scene: str = GROUP_CHAT
    pair_kind: PairKind
    pair_relation: Literal["quoted", "inferred"]
    trigger_text: str
    reply_text: str
    trigger_user_id: str
    reply_user_id: str
    trigger_message_id: str
    reply_message_id: str
    label: ExampleLabel


class DirectPair(Document):
    trigger_text: str
    reply_text: str
    source_example_id: str


class Gesture(StrEnum):
    """What a direct reply does. Each has a few fixed phrases."""

    AGREE = "agree"
    CHEER = "cheer"
    CONGRATULATE = "congratulate"
    SYMPATHIZE = "sympathize"


class DirectTrigger(Document):
    trigger_text: str
    gesture: Gesture
    source_example_ids: list[str]


class Pattern(Document):
    semantic_relation: Relation
    form: Form
    intensity: Intensity
    count: int
    injectable: bool
    representative_triggers: list[str]
    source_example_ids: list[str]


class BehaviorPattern(Pattern):
    interaction_action: Action
    responder_ids: list[str]
    quoted_count: int
    quoted_responder_ids: list[str]
    quoted_triggers: list[str]


class ContinuationPattern(Pattern):
    speaker_ids: list[str]


class Profile(Document):
    schema_version: Literal[3] = 3
    bot_id: str
    group_id: str
    scene: str = GROUP_CHAT
    updated_at: int
    human_only: bool = True
    sample_count: int
    action_counts: dict[Action, int]
    relation_counts: dict[Relation, int]
    form_counts: dict[Form, int]
    intensity_counts: dict[Intensity, int]
    self_reflection_counts: dict[Action, int]
    direct_pairs: list[DirectPair]
    behavior_patterns: list[BehaviorPattern]
    continuation_patterns: list[ContinuationPattern]
    direct_triggers: list[DirectTrigger] = Field(default_factory=list)


class Profiles(Document):
    schema_version: Literal[3] = 3
    profiles: list[Profile]

    def scene(self, name: str = GROUP_CHAT) -> Profile | None:
        return next((profile for profile in self.profiles if profile.scene == name), None)


class Spread(Document):
    average: float
    p50: int
    p90: int


class Rhythm(Document):
    single: float
    multi: float


class ReplyShape(Document):
    schema_version: Literal[1] = 1
    bot_id: str
    group_id: str
    updated_at: int
    message_count: int
    message_length: Spread
    bubble_length: Spread
    bubbles_per_turn: Spread
    rhythm_distribution: Rhythm
    active_hours: list[int]
    answer_ratio: float
    answer_seconds: Spread
    reply_max_length: int
