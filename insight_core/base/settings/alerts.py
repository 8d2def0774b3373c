"""What counts as trouble, and who is told."""

from enum import StrEnum
from typing import Annotated

from pydantic import (
    AfterValidator,
    Field,
    HttpUrl,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
)

from insight_core.base.settings.section import Section


class Rule(StrEnum):
    """The health rules, by the names that `mute` takes."""

    DATABASE = "database"
    RUNTIME = "runtime"
    CONNECTION = "connection"
    DAEMON = "daemon"
    SWEEP = "sweep"
    ENDPOINT = "endpoint"
    CAP = "cap"
    DISK = "disk"
    BREAKER = "breaker"
    CONSENT = "consent"
    WEBHOOK = "webhook"


class HookFormat(StrEnum):
    JSON = "json"
    TEXT = "text"
    DINGTALK = "dingtalk"
    WECOM = "wecom"
    FEISHU = "feishu"
    SLACK = "slack"
    DISCORD = "discord"


def _web_address(url: SecretStr) -> SecretStr:
    try:
        return SecretStr(str(HttpUrl(url.get_secret_value())))
    except ValidationError:
        raise ValueError("must be an http:// or https:// URL") from None


def _names_a_rule(key: str) -> str:
    if key.partition(":")[0] not in set(Rule):
        raise ValueError(f"must start with one of {', '.join(Rule)}")
    return key


class AlertSettings(Section):
    webhook_url: Annotated[SecretStr, AfterValidator(_web_address)] | None = None
    format: HookFormat | None = None  # by the address
    name: Annotated[str, Field(min_length=1, max_length=60)] = "Group Insight"
    mute: tuple[Annotated[str, AfterValidator(_names_a_rule)], ...] = ()
    every_seconds: Annotated[float, Field(ge=0.1, le=86_400)] = 60
    hold_seconds: NonNegativeFloat = 120

    stale_sweep_hours: Annotated[float, Field(gt=0, le=100_000)] = 13  # two missed sweeps
    silent_hours: PositiveFloat = 24
    absent_account_days: PositiveFloat = 7
    failed_requests: PositiveInt = 3
    spent_share: Annotated[float, Field(gt=0, le=1)] = 0.8
    min_free_gb: NonNegativeFloat = 2
