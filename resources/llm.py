"""The LLM."""

import dagster as dg

from insight_core.llm import Gate
from insight_core.workspace import Workspace


class Llm(dg.ConfigurableResource[Gate]):
    """The OpenAI-compatible endpoint in the home's settings: at most 8 pairs a request, and a daily budget
    that every process reserves from before it sends."""

    def gate(self, workspace: Workspace) -> Gate | None:
        """None when no endpoint is configured."""
        return workspace.gate() if workspace.settings.llm.configured else None
