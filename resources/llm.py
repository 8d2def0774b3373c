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
    model: str = Field(description="The main one.")
    models: dict[str, str] = Field(description="Each purpose's model, and where it is served.")
    batch_size: int = Field(description="Pairs a request.")
    budget: str = Field(description="Requests a day by purpose, and the ceilings.")

    @classmethod
    def of(cls, settings: Settings) -> Self:
        llm = settings.llm
        limits = [
            *(f"{purpose} {daily_cap(settings.budget, purpose)}" for purpose in Purpose),
            *(f"{ceiling.setting} {ceiling.size}" for ceiling in ceilings(settings.budget)),
        ]
        return cls(
            endpoint=llm.endpoint().address,
            model=llm.model or "none",
            models={use: f"{each.model} at {each.address}" for use, each in llm.endpoints.items()},
            batch_size=llm.batch_size,
            budget=", ".join(limits),
        )

    def gate(self, workspace: Workspace) -> Gate | None:
        """None when no endpoint is configured."""
        return workspace.gate() if workspace.settings.llm.configured else None
