"""One line of the doctor's report."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    check: str
    status: Literal["ok", "skipped", "warning", "failure"]
    detail: str
    advice: str = ""  # every warning and failure has one
