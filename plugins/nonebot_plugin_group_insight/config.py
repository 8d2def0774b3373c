"""The plugin's keys in NoneBot's `.env` files or environment."""

from typing import Any

from pydantic import BaseModel, Field

from group_insight_client import Settings


class Config(BaseModel):
    # NoneBot reads a token of digits as a number, and a validation error would print it.
    group_insight_token: Any = Field(default="", repr=False)
    group_insight_url: str | None = None
    group_insight_timeout: float | None = None

    def settings(self) -> Settings:
        return Settings.from_form(
            token=str(self.group_insight_token or ""),
            url=self.group_insight_url,
            timeout=self.group_insight_timeout,
        )
