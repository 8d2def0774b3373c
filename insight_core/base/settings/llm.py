"""Settings of the models and their budget."""

import re
from dataclasses import dataclass
from ipaddress import ip_address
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
# Seconds for a request, by whether the model is local. On a CPU, a batch of labels takes minutes, and queues
# behind the others in flight.
_LIVE_TIMEOUT = {False: 90, True: 180}
_BACKGROUND_TIMEOUT = {False: 300, True: 900}
_BACKGROUND_USES = {"label", "memory", "lexicon"}
_LOCAL_NAME = re.compile(r"[^.]+|.+\.(?:localhost|local|lan|internal|home\.arpa)")


class PriceSettings(Section):
    """Per million tokens, in any one currency."""

    input: Money
    cached: Money | None = None  # the same as `input` unless it is given
    output: Money


class ModelSettings(Section):
    """What one use of a model has of its own. The rest comes from `[llm]`."""

    model: str | None = None
    base_url: HttpUrl | None = None
    api_key: ApiKey | None = None
    timeout_seconds: PositiveFloat | None = None
    extra_body: dict[str, JsonValue] | None = None
    prices: PriceSettings | None = None

    @model_validator(mode="after")
    def _key_names_its_host(self) -> Self:
        if self.api_key and not self.base_url:  # or it would follow llm.base_url to another provider
            raise ValueError("an api_key needs a base_url beside it")
        return self


@dataclass(frozen=True)
class Endpoint:
    """A model and the way to it, with every default filled in."""

    section: str  # of the settings, for an error to name
    host_section: str  # where its address and key are set
    base_url: HttpUrl | None
    api_key: SecretStr
    model: str
    timeout_seconds: float
    extra_body: dict[str, JsonValue]
    prices: PriceSettings | None  # with none, `budget.prices` apply

    @property
    def address(self) -> str:
        """Fit to show: without the credentials or query that the URL may hold."""
        url = self.base_url
        return f"{url.scheme}://{url.host}:{url.port}{url.path}" if url else "none"


class LlmSettings(Section):
    base_url: HttpUrl | None = None
    api_key: ApiKey = SecretStr("")
    model: str = ""
    timeout_seconds: PositiveFloat | None = None
    concurrency: PositiveInt = 4
    batch_size: Annotated[int, Field(ge=1, le=8)] = 8
    max_side_length: PositiveInt = 72
    max_wasted_requests: PositiveInt = 5
    backoff_seconds: NonNegativeFloat = 0.5
    extra_body: dict[str, JsonValue] = {}
    chat: ModelSettings = ModelSettings()
    decision: ModelSettings = ModelSettings()
    label: ModelSettings = ModelSettings()
    memory: ModelSettings = ModelSettings()
    fallback: ModelSettings = ModelSettings()
    vision: ModelSettings = ModelSettings()

    @model_validator(mode="after")
    def _names_its_models(self) -> Self:
        if bool(self.base_url) != bool(self.model):
            raise ValueError("set both base_url and model, or neither")
        for use, own in self._uses.items():
            if (own.model or own.base_url) and not self.configured:
                raise ValueError(f"llm.{use} needs a main model: set llm.base_url and llm.model")
        if self.vision.base_url and self.vision.model is None:
            raise ValueError("llm.vision.base_url needs llm.vision.model, which has no default")
        return self

    @property
    def configured(self) -> bool:
        return self.base_url is not None

    def endpoint(self, use: str = "") -> Endpoint:
        """What serves a purpose, such as `label`: the main model, with whatever the purpose sets itself."""
        own = self._uses.get(use) or ModelSettings()
        url = own.base_url or self.base_url
        at_main_host = same_host(url, self.base_url)
        key, extra_body = (self.api_key, self.extra_body) if at_main_host else (SecretStr(""), {})
        timeouts = _BACKGROUND_TIMEOUT if use in _BACKGROUND_USES else _LIVE_TIMEOUT
        return Endpoint(
            section=f"llm.{use}" if own.model or own.base_url or own.extra_body is not None else "llm",
            host_section=f"llm.{use}" if own.base_url else "llm",
            base_url=url,
            api_key=own.api_key or key,
            model=own.model or self.model,
            timeout_seconds=own.timeout_seconds or self.timeout_seconds or timeouts[_is_local(url)],
            extra_body=extra_body if own.extra_body is None else own.extra_body,
            prices=own.prices,
        )

    @property
    def endpoints(self) -> dict[str, Endpoint]:
        """By use. `fallback` and `vision` are there only if they were set."""
        is_set = {"fallback": self.fallback.model or self.fallback.base_url, "vision": self.vision.model}
        uses = [use for use in (*self._uses, "lexicon") if self.configured and is_set.get(use, True)]
        return {use: self.endpoint(use) for use in uses}

    @property
    def sections(self) -> dict[str, Endpoint]:
        """One for each section of the settings that names a model, the main one first."""
        main = {"llm": self.endpoint()} if self.configured else {}
        return main | {each.section: each for each in self.endpoints.values() if each.section != "llm"}

    @property
    def _uses(self) -> dict[str, ModelSettings]:
        return {name: value for name, value in self if isinstance(value, ModelSettings)}


def same_host(one: HttpUrl | None, other: HttpUrl | None) -> bool:
    """Whether a key that was given for one may be sent to the other."""
    if one is None or other is None:
        return False
    return (one.scheme, one.host, one.port) == (other.scheme, other.host, other.port)


def _is_local(url: HttpUrl | None) -> bool:
    host = (url and url.host) or ""
    try:
        return not ip_address(host.strip("[]")).is_global
    except ValueError:
        return bool(_LOCAL_NAME.fullmatch(host))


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
        if self.prices is None and self.limits_money:
            raise ValueError("a ceiling in money needs budget.prices.input and budget.prices.output")
        return self

    @property
    def limits_money(self) -> bool:
        return self.daily_money is not None or self.monthly_money is not None

    @property
    def has_prices(self) -> bool:
        """Prices of 0 count no money."""
        return self.prices is not None and bool(self.prices.input or self.prices.output)

    @property
    def token_ceiling(self) -> int | None:
        """The default gives way only to a ceiling that is able to bind."""
        money_binds = self.has_prices and self.limits_money
        return DEFAULT_DAILY_TOKENS if self.daily_tokens is None and not money_binds else self.daily_tokens
