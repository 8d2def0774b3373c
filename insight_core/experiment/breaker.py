"""The breaker, as the chat runtime sees it."""

from functools import partial
from pathlib import Path

from insight_core.base.materialized import Watched, read_document
from insight_core.experiment.verdicts import State, Verdict


class BreakerView:
    """One verdict file, looked at on every question so that a trip or a resume holds at once."""

    def __init__(self, path: Path) -> None:
        self._verdict = Watched(path, partial(read_document, model=Verdict), check_every=0)

    def allows_injection(self) -> bool:
        """With no verdict yet it does. With a damaged one and no good copy, it does not."""
        verdict = self._verdict.get()
        return self.problem is None if verdict is None else verdict.state is not State.TRIPPED

    @property
    def problem(self) -> str | None:
        return self._verdict.problem
