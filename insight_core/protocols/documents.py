"""protocol_patterns.json."""

from typing import Literal

from insight_core.base.materialized import Document

PROTOCOLS_FILE = "protocol_patterns.json"


class ProtocolPattern(Document):
    bot_id: str  # ours, the collector
    group_id: str
    prompter_id: str  # the bot whose prompt it is
    trigger_template: str
    response_command: str
    count: int
    ready: bool  # whether enough people have shown it for the bot to do the same
    responder_ids: list[str]
    source_observation_ids: list[str]  # bot:group:reply's message id:command
    source_prompt_ids: list[str]  # the message that each of those replies quotes
    updated_at: int


class ProtocolPatterns(Document):
    schema_version: Literal[1] = 1
    patterns: list[ProtocolPattern]

    def ready(self) -> list[ProtocolPattern]:
        return [pattern for pattern in self.patterns if pattern.ready]
