"""Every setting and its default. docs/configuration.md explains them."""

from functools import cached_property
from typing import Annotated, Any, Self
from zoneinfo import ZoneInfo

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    HttpUrl,
    JsonValue,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)

from insight_core.errors import first_problem
from insight_core.messages.ids import FolderId

Share = Annotated[float, Field(ge=0, le=1)]
Port = Annotated[int, Field(ge=1, le=65535)]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        coerce_numbers_to_str=True,
        str_strip_whitespace=True,
        hide_input_in_errors=True,
    )


class WindowSettings(Section):
    """The last `window_days` before a group's newest message, stretched or cut to fit the counts."""

    window_days: PositiveFloat = 7
    window_min_messages: PositiveInt
    window_max_messages: PositiveInt = 100_000


class PairSettings(WindowSettings):
    window_min_messages: PositiveInt = 2000
    min_confidence: Share = 0.25
    max_reply_length: PositiveInt = 80
    pool_size: PositiveInt = 2000


class LabellingSettings(Section):
    max_pairs: NonNegativeInt = 24
    hold_hours: NonNegativeFloat = 72


class ProfileSettings(Section):
    expiry_days: PositiveFloat = 90
    min_examples: PositiveInt = 200
    well_filled: PositiveInt = 50
    max_author_share: Share = 0.2
    max_direct_pairs: PositiveInt = 500
    pattern_min_cases: PositiveInt = 3
    pattern_min_people: PositiveInt = 2


class GuidanceSettings(Section):
    max_pairs: NonNegativeInt = 2
    max_patterns: NonNegativeInt = 2
    max_habits: NonNegativeInt = 1
    pair_similarity: Share = 0.45
    pattern_similarity: Share = 0.3
    recent_replies: NonNegativeInt = 6


class ShapeSettings(WindowSettings):
    window_min_messages: PositiveInt = 500
    turn_gap_seconds: PositiveInt = 120
    answer_seconds: PositiveInt = 300
    length_margin: NonNegativeInt = 12
    min_length: PositiveInt = 16
    max_length: PositiveInt = 40


class GroupSettings(Section):
    """What `[groups.<id>]` can override."""

    collector: FolderId | None = None
    other_bots: tuple[str, ...] = ()
    blocklist: tuple[str, ...] = ()
    pairs: PairSettings = PairSettings()
    labelling: LabellingSettings = LabellingSettings()
    profile: ProfileSettings = ProfileSettings()
    guidance: GuidanceSettings = GuidanceSettings()
    shape: ShapeSettings = ShapeSettings()


class LlmSettings(Section):
    base_url: HttpUrl | None = None
    api_key: SecretStr = SecretStr("")
    model: str = ""
    timeout_seconds: PositiveFloat = 90
    concurrency: PositiveInt = 4
    batch_size: Annotated[int, Field(ge=1, le=8)] = 8
    max_side_length: PositiveInt = 72
    max_wasted_requests: PositiveInt = 5
    backoff_seconds: NonNegativeFloat = 0.5
    extra_body: dict[str, JsonValue] = {}

    @field_validator("api_key")
    @classmethod
    def _fits_a_header(cls, key: SecretStr) -> SecretStr:
        text = key.get_secret_value().strip()
        if not (text.isascii() and text.isprintable()):
            raise ValueError("must be printable ASCII")
        return SecretStr(text)

    @model_validator(mode="after")
    def _names_both(self) -> Self:
        if bool(self.base_url) != bool(self.model):
            raise ValueError("set both base_url and model, or neither")
        return self

    @property
    def configured(self) -> bool:
        return self.base_url is not None


class BudgetSettings(Section):
    """Requests a day, by purpose."""

    label: NonNegativeInt = 600


class SweepSettings(Section):
    cron: str = "0 */6 * * *"
    refresh_cron: str = "*/20 * * * *"
    tune_cron: str = "30 4 * * 1"
    max_groups: PositiveInt = 1024
    max_retries: NonNegativeInt = 5
    report_every_hours: NonNegativeFloat = 6
    dagster_port: Port = 3000


class Settings(GroupSettings):
    database_url: SecretStr | None = None
    timezone: ZoneInfo = ZoneInfo("Asia/Shanghai")
    llm: LlmSettings = LlmSettings()
    budget: BudgetSettings = BudgetSettings()
    sweep: SweepSettings = SweepSettings()
    groups: dict[FolderId, dict[str, Any]] = {}

    def for_group(self, group_id: str) -> GroupSettings:
        return self._overridden.get(group_id, self._shared)

    @cached_property
    def _shared(self) -> GroupSettings:
        return GroupSettings(**{name: getattr(self, name) for name in GroupSettings.model_fields})

    @cached_property
    def _overridden(self) -> dict[str, GroupSettings]:
        merged = {}
        for group_id, overrides in self.groups.items():
            try:
                merged[group_id] = GroupSettings(**overlay(self._shared.model_dump(), overrides))
            except ValidationError as error:
                raise ValueError(f"groups.{group_id}.{first_problem(error)}") from None
        return merged

    def model_post_init(self, context: Any, /) -> None:
        self.for_group("")  # a mistake in a group's overrides must surface now, not mid-sweep


def overlay(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """`base` with `changes` on top, section by section."""
    merged = dict(base)
    for key, value in changes.items():
        both_sections = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = overlay(base[key], value) if both_sections else value
    return merged
