"""A group's game protocols, for a terminal."""

from pathlib import Path

from insight_cli.output import say
from insight_core.materialized import read_document
from insight_core.protocols.documents import PROTOCOLS_FILE, ProtocolPatterns


def print_protocols(folder: Path) -> None:
    for pattern in read_document(folder / PROTOCOLS_FILE, ProtocolPatterns).ready():
        say(f"  Protocol {pattern.trigger_template}  →  {pattern.response_command} ({pattern.count} cases)")
