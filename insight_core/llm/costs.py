"""What a call costs."""

import math

from insight_core.base.settings import Settings
from insight_core.base.settings.llm import Endpoint, PriceSettings
from insight_core.base.settings.recall import EmbedderSettings
from insight_core.db.usage import Amounts
from insight_core.llm.budget import Purpose
from insight_core.llm.client import Tokens


def cost_of(tokens: Tokens, purpose: Purpose, settings: Settings) -> Amounts:
    """One request of this size, to the purpose's own model."""
    served = settings.embedder if purpose is Purpose.EMBEDDING else settings.llm.endpoint(purpose)
    return cost_at(tokens, prices_of(served, settings))


def cost_at(tokens: Tokens, prices: PriceSettings) -> Amounts:
    """Its money is in millionths, since prices are per million tokens."""
    cached = min(tokens.cached, tokens.prompt)
    cached_price = prices.input if prices.cached is None else prices.cached
    money = (
        (tokens.prompt - cached) * prices.input + cached * cached_price + tokens.completion * prices.output
    )
    return Amounts(1, tokens.prompt, cached, tokens.completion, math.ceil(money))


def prices_of(served: Endpoint | EmbedderSettings, settings: Settings) -> PriceSettings:
    if isinstance(served, EmbedderSettings):
        return PriceSettings(input=served.price, output=0)
    return served.prices or settings.budget.prices or PriceSettings(input=0, output=0)
