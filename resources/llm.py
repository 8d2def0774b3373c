"""The LLM."""

from typing import Self

import dagster as dg
from pydantic import Field

from insight_core.base.settings import Settings
from insight_core.llm import Gate, Purpose
from insight_core.llm.budget import ceilings, daily_cap
from insight_core.workspace import Workspace

LLM_POOL = "llm"  # every step that is able to call it
# The tag of a run that pays for whatever waits. dagster.yaml lets one go at a time.
PAID = {"insight/paid": "true"}


def is_paid(run: dg.DagsterRun) -> bool:
    return PAID.items() <= run.tags.items()


class Llm(dg.ConfigurableResource[Gate]):
    """The OpenAI-compatible endpoint, as the settings had it when the definitions were loaded. Change it in
    insight.toml: each run reads that anew, so the key never passes through Dagster."""

    endpoint: str = Field(description="Without any credentials or query.")
    model: str
    batch_size: int = Field(description="Pairs a request.")
    budget: str = Field(description="Requests a day by purpose, and the ceilings.")

    @classmethod
    def of(cls, settings: Settings) -> Self:
        llm, url = settings.llm, settings.llm.base_url
        limits = [
            *(f"{purpose} {daily_cap(settings.budget, purpose)}" for purpose in Purpose),
            *(f"{ceiling.setting} {ceiling.size}" for ceiling in ceilings(settings.budget)),
        ]
        return cls(
            endpoint=f"{url.scheme}://{url.host}:{url.port}{url.path}" if url else "none",
            model=llm.model or "none",
            batch_size=llm.batch_size,
            budget=", ".join(limits),
        )

    def gate(self, workspace: Workspace) -> Gate | None:
        """None when no endpoint is configured."""
        return workspace.gate() if workspace.settings.llm.configured else None
