"""The labelling model's record, which sweeps keep and the health rules read."""

from collections.abc import Callable
from pathlib import Path

from pydantic import RootModel

from insight_core.base.files import digest
from insight_core.base.health_records import read_record, record_lock, record_path, write_record
from insight_core.base.home import Home
from insight_core.base.settings import Settings
from insight_core.llm import Purpose
from insight_core.style.label_request import llm_labeller
from insight_core.style.label_trust import Trust

_Record = RootModel[Trust]


class TrustRecord:
    def __init__(self, home: Home, settings: Settings) -> None:
        self._home = home
        self._path = _path(home, settings)

    def read(self, now: float) -> Trust:
        record = read_record(self._path, _Record)
        return record.root if record else Trust(first_used=now)

    def update(self, now: float, change: Callable[[Trust], Trust]) -> None:
        with record_lock(self._home, "labeller"):
            write_record(self._path, _Record(change(self.read(now))))


def _path(home: Home, settings: Settings) -> Path:
    """Another address, model, prompt or set of options starts with a clean record."""
    endpoint, prompt = settings.llm.endpoint(Purpose.LABEL), llm_labeller(settings.llm).prompt_hash
    identity = f"{endpoint.base_url} {endpoint.model} {prompt} {endpoint.extra_body}"
    return record_path(home, f"labeller-{digest(identity.encode())}")
