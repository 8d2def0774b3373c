"""Settings of the endpoint and its budget."""

from typing import Annotated, Self

from pydantic import (
    Field,
    HttpUrl,
    JsonValue,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    field_validator,
    model_validator,
)

from insight_core.settings.section import Section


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
