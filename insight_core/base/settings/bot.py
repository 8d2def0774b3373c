"""Settings of the live bot."""

from enum import StrEnum
from typing import Annotated, Self

from pydantic import AnyUrl, Field, NonNegativeFloat, PositiveFloat, PositiveInt, SecretStr, UrlConstraints

from insight_core.base.settings.section import Port, Section


class Mode(StrEnum):
    OFF = "off"
    LISTEN = "listen"  # record and learn
    REPLY = "reply"  # also answer when woken
    ACTIVE = "active"  # also speak unasked

    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        return cls.__members__.get(str(value).strip().upper())

    @property
    def speaks(self) -> bool:
        return self in {Mode.REPLY, Mode.ACTIVE}


class PersonaSettings(Section):
    name: Annotated[str, Field(min_length=1)] = "小鉴"
    aliases: tuple[Annotated[str, Field(min_length=1)], ...] = ()
    description: str = "随和，有点好奇心，不爱抢话。"
    interests: tuple[str, ...] = ()
    rules: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return self.name, *self.aliases


class TurnSettings(Section):
    burst_seconds: NonNegativeFloat = 0.8
    max_burst_seconds: NonNegativeFloat = 4
    max_age_seconds: PositiveFloat = 120
    context_messages: PositiveInt = 20
    context_characters: PositiveInt = 300
    context_hours: PositiveFloat = 12
    max_prompt_characters: Annotated[int, Field(ge=1000)] = 4000
    temperature: NonNegativeFloat = 0.8
    max_bubbles: PositiveInt = 4
    serious_length: PositiveInt = 150
    max_exchanges: PositiveInt = 6
    cool_off_seconds: NonNegativeFloat = 300
    repeat_seconds: NonNegativeFloat = 1800


class PrivateSettings(Section):
    mode: Mode = Mode.OFF
    people: dict[str, Mode] = {}


class SendingSettings(Section):
    gap_seconds: NonNegativeFloat = 1
    characters_per_second: PositiveFloat = 15
    max_typing_seconds: NonNegativeFloat = 2
    max_wait_seconds: PositiveFloat = 60
    timeout_seconds: PositiveFloat = 30
    max_failures: PositiveInt = 5
    pause_seconds: NonNegativeFloat = 600


class ForwardSettings(Section):
    url: Annotated[AnyUrl, UrlConstraints(allowed_schemes=["ws", "wss"], host_required=True)]
    token: SecretStr = SecretStr("")


class ServeSettings(Section):
    host: str = "127.0.0.1"
    port: Port = 8080
    queue_size: PositiveInt = 20_000
    forward: tuple[ForwardSettings, ...] = ()
