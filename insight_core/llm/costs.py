"""What a call costs."""

import math

from insight_core.base.settings import Settings
from insight_core.base.settings.llm import PriceSettings
from insight_core.db.usage import Amounts
from insight_core.llm.budget import Purpose
from insight_core.llm.client import Tokens


def cost_of(tokens: Tokens, purpose: Purpose, settings: Settings) -> Amounts:
    """One request of this size. Its money is in millionths, since prices are per million tokens."""
    prices = _prices(purpose, settings)
    cached = min(tokens.cached, tokens.prompt)
    cached_price = prices.input if prices.cached is None else prices.cached
    money = (
        (tokens.prompt - cached) * prices.input + cached * cached_price + tokens.completion * prices.output
    )
    return Amounts(1, tokens.prompt, cached, tokens.completion, math.ceil(money))


def _prices(purpose: Purpose, settings: Settings) -> PriceSettings:
    if purpose is Purpose.EMBEDDING:
        return PriceSettings(input=settings.embedder.price, output=0)
    return settings.llm.endpoint(purpose).prices or settings.budget.prices or PriceSettings(input=0, output=0)
