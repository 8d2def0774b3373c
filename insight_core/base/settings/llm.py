"""Settings of the endpoint and its budget."""

from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    Field,
    HttpUrl,
    JsonValue,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    model_validator,
)

from insight_core.base.settings.section import Section, Share


def _fit_for_a_header(key: SecretStr) -> SecretStr:
    text = key.get_secret_value().strip()
    if not (text.isascii() and text.isprintable()):
        raise ValueError("must be printable ASCII")
    return SecretStr(text)


ApiKey = Annotated[SecretStr, AfterValidator(_fit_for_a_header)]
Money = Annotated[float, Field(ge=0, le=1e9)]

DEFAULT_DAILY_TOKENS = 3_000_000


class LlmSettings(Section):
    base_url: HttpUrl | None = None
    api_key: ApiKey = SecretStr("")
    model: str = ""
    timeout_seconds: PositiveFloat = 90
    concurrency: PositiveInt = 4
    batch_size: Annotated[int, Field(ge=1, le=8)] = 8
    max_side_length: PositiveInt = 72
    max_wasted_requests: PositiveInt = 5
    backoff_seconds: NonNegativeFloat = 0.5
    extra_body: dict[str, JsonValue] = {}

    @model_validator(mode="after")
    def _names_both(self) -> Self:
        if bool(self.base_url) != bool(self.model):
            raise ValueError("set both base_url and model, or neither")
        return self

    @property
    def configured(self) -> bool:
        return self.base_url is not None


class PriceSettings(Section):
    """Per million tokens, in any one currency."""

    input: Money
    cached: Money | None = None  # the same as `input` unless it is given
    output: Money


class BudgetSettings(Section):
    """Requests a day by purpose, who may take how much of them, and ceilings over them all."""

    label: NonNegativeInt = 600
    chat: NonNegativeInt = 1000
    decision: NonNegativeInt = 300
    memory: NonNegativeInt = 200
    lexicon: NonNegativeInt = 50
    embedding: NonNegativeInt = 500
    member_share: Share = 0.1
    group_share: Share = 0.5
    owner_reserve: Share = 0.05
    reply_reserve: Share = 0.5
    daily_tokens: Annotated[int, Field(ge=0, le=10**15)] | None = None
    prices: PriceSettings | None = None
    daily_money: Money | None = None
    monthly_money: Money | None = None

    @model_validator(mode="after")
    def _ceilings_have_prices(self) -> Self:
        if self.prices is None and (self.daily_money is not None or self.monthly_money is not None):
            raise ValueError("a ceiling in money needs budget.prices.input and budget.prices.output")
        return self

    @property
    def has_prices(self) -> bool:
        """Prices of 0 count no money."""
        return self.prices is not None and bool(self.prices.input or self.prices.output)

    @property
    def token_ceiling(self) -> int | None:
        """The default gives way only to a ceiling that is able to bind."""
        money_binds = self.has_prices and (self.daily_money is not None or self.monthly_money is not None)
        return DEFAULT_DAILY_TOKENS if self.daily_tokens is None and not money_binds else self.daily_tokens
