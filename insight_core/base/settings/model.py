"""The settings as a whole. docs/configuration.md explains them."""

from functools import cached_property
from typing import Any, Self
from zoneinfo import ZoneInfo

from pydantic import (
    Field,
    SecretStr,
    ValidationError,
    model_validator,
)

from insight_core.base.errors import first_problem
from insight_core.base.messages.ids import FolderId
from insight_core.base.messages.private import private_peer
from insight_core.base.settings.alerts import AlertSettings
from insight_core.base.settings.attention import AttentionSettings
from insight_core.base.settings.bot import (
    Mode,
    PersonaSettings,
    PrivateSettings,
    SendingSettings,
    ServeSettings,
    TurnSettings,
)
from insight_core.base.settings.experiment import ExperimentSettings
from insight_core.base.settings.housekeeping import HousekeepingSettings
from insight_core.base.settings.learning import (
    CURRENT,
    GuidanceSettings,
    LabellingSettings,
    PairSettings,
    Pipeline,
    ProfileSettings,
    ShapeSettings,
    SweepSettings,
)
from insight_core.base.settings.lexicon import LexiconSettings
from insight_core.base.settings.llm import BudgetSettings, LlmSettings
from insight_core.base.settings.memory import MemorySettings
from insight_core.base.settings.openings import OpeningSettings
from insight_core.base.settings.pallas import PallasSettings
from insight_core.base.settings.protocols import ProtocolSettings
from insight_core.base.settings.recall import EmbedderSettings, RecallSettings
from insight_core.base.settings.section import Section
from insight_core.base.settings.workers import WorkerSettings


class GroupSettings(Section):
    """What `[groups.<id>]` can override."""

    mode: Mode = Mode.LISTEN
    collector: FolderId | None = None
    other_bots: tuple[str, ...] = ()
    blocklist: tuple[str, ...] = ()
    retention_days: int = Field(0, ge=0, le=36_500)  # 0 keeps messages for good
    active_pipeline: Pipeline = CURRENT
    pairs: PairSettings = PairSettings()
    labelling: LabellingSettings = LabellingSettings()
    profile: ProfileSettings = ProfileSettings()
    guidance: GuidanceSettings = GuidanceSettings()
    shape: ShapeSettings = ShapeSettings()
    protocols: ProtocolSettings = ProtocolSettings()
    lexicon: LexiconSettings = LexiconSettings()
    persona: PersonaSettings = PersonaSettings()
    attention: AttentionSettings = AttentionSettings()
    turn: TurnSettings = TurnSettings()
    experiment: ExperimentSettings = ExperimentSettings()


class Settings(GroupSettings):
    database_url: SecretStr | None = None
    token: SecretStr | None = None
    owner: str | None = None
    timezone: ZoneInfo = ZoneInfo("Asia/Shanghai")
    llm: LlmSettings = LlmSettings()
    budget: BudgetSettings = BudgetSettings()
    sweep: SweepSettings = SweepSettings()
    serve: ServeSettings = ServeSettings()
    sending: SendingSettings = SendingSettings()
    openings: OpeningSettings = OpeningSettings()
    memory: MemorySettings = MemorySettings()
    recall: RecallSettings = RecallSettings()
    embedder: EmbedderSettings = EmbedderSettings()
    private: PrivateSettings = PrivateSettings()
    pallas: PallasSettings = PallasSettings()
    housekeeping: HousekeepingSettings = HousekeepingSettings()
    alerts: AlertSettings = AlertSettings()
    workers: WorkerSettings = WorkerSettings()
    groups: dict[FolderId, dict[str, Any]] = {}

    @model_validator(mode="after")
    def _ceilings_know_every_price(self) -> Self:
        main = self.llm.base_url, self.llm.model
        for section, each in self.llm.sections.items():
            if self.budget.limits_money and each.prices is None and (each.base_url, each.model) != main:
                raise ValueError(f"a ceiling in money needs {section}.prices, as that is another model")
        return self

    def for_group(self, group_id: str) -> GroupSettings:
        return self._overridden.get(group_id, self._shared)

    def with_every_group_active(self) -> Settings:
        groups = {group: overrides | {"mode": Mode.ACTIVE} for group, overrides in self.groups.items()}
        given = {name: getattr(self, name) for name in Settings.model_fields}
        return Settings(**given | {"mode": Mode.ACTIVE, "groups": groups})

    def mode_of(self, chat_id: str) -> Mode:
        peer = private_peer(chat_id)
        if peer is None:
            return self.for_group(chat_id).mode
        return self.private.people.get(peer, Mode.REPLY if peer == self.owner else self.private.mode)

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
