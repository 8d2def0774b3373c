"""A group's protocols at run time."""

import re
from dataclasses import dataclass
from pathlib import Path

from insight_core.base.materialized import Watched, read_document
from insight_core.base.safety import SafetyFilter
from insight_core.protocols.commands import is_safe_command, offered_commands
from insight_core.protocols.documents import PROTOCOLS_FILE, ProtocolPattern, ProtocolPatterns
from insight_core.protocols.templates import Templater, template_pattern

_WITHOUT_MEMBERS = Templater()
_SOURCES_NAMED = 8


@dataclass(frozen=True, slots=True)
class ProtocolMatch:
    command: str
    source_ids: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class _Entry:
    pattern: ProtocolPattern
    prompt: re.Pattern[str]


class ProtocolBook:
    def __init__(self, folder: Path) -> None:
        self._entries = Watched(folder / PROTOCOLS_FILE, _load, check_every=0)

    @property
    def problem(self) -> str | None:
        """Why the file could not be read when it was last needed."""
        return self._entries.problem

    def command_for(self, sender_id: str, text: str, safety: SafetyFilter) -> ProtocolMatch | None:
        """What people send back to this prompt from this bot. Of several commands, the most usual."""
        offered = offered_commands(text)
        if not offered:
            return None
        template = _WITHOUT_MEMBERS.template(text)
        for entry in self._entries.get() or ():
            pattern, command = entry.pattern, entry.pattern.response_command
            if (
                pattern.prompter_id == sender_id
                and command in offered
                and entry.prompt.fullmatch(template)
                and is_safe_command(command, safety)
            ):
                return ProtocolMatch(command, tuple(pattern.source_observation_ids[:_SOURCES_NAMED]))
        return None


def _load(path: Path) -> list[_Entry]:
    ready = sorted(read_document(path, ProtocolPatterns).ready(), key=lambda pattern: -pattern.count)
    return [_Entry(pattern, template_pattern(pattern.trigger_template)) for pattern in ready]
