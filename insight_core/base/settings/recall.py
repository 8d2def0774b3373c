"""Settings of recall and its embedder."""

from typing import Self

from pydantic import HttpUrl, NonNegativeFloat, PositiveFloat, PositiveInt, SecretStr, model_validator

from insight_core.base.settings.llm import ApiKey, Money
from insight_core.base.settings.section import Section, Share


class EmbedderSettings(Section):
    model: str = ""  # with no base_url, a folder or a model on the Hugging Face hub, run here
    base_url: HttpUrl | None = None
    api_key: ApiKey = SecretStr("")
    price: Money = 0  # per million tokens
    min_similarity: Share = 0.55
    batch_size: PositiveInt = 10
    timeout_seconds: PositiveFloat = 10
    catch_up_seconds: NonNegativeFloat = 3
    retry_seconds: NonNegativeFloat = 60

    @model_validator(mode="after")
    def _names_a_model(self) -> Self:
        if self.base_url and not self.model:
            raise ValueError("base_url needs a model")
        return self


class RecallSettings(Section):
    rewrite: bool = True
    rewrite_seconds: PositiveFloat = 8
    index_megabytes: PositiveFloat = 128
