"""How people answer the group's game bots."""

from insight_core.pipeline.record import GroupRecord
from insight_core.pipeline.stage import Built, Stage, columns_of
from insight_core.protocols.documents import PROTOCOLS_FILE, ProtocolPattern
from insight_core.protocols.history import learn_protocols


def build(group: GroupRecord) -> Built:
    found = learn_protocols(
        group.connection, group.chat, group.speakers, group.safety, group.settings.protocols
    )
    figures = {"patterns": len(found.patterns), "ready": len(found.ready())}
    return Built(found.model_dump_json().encode(), len(found.patterns), figures)


STAGE = Stage(
    name="protocol_patterns",
    description="One row is another bot's prompt and the command that people send back.",
    upstream=("messages",),
    columns=columns_of(ProtocolPattern),
    lineage={
        **{each: ["messages.user_id"] for each in ("prompter_id", "responder_ids")},
        **{each: ["messages.text"] for each in ("trigger_template", "response_command")},
        **{each: ["messages.message_id"] for each in ("source_observation_ids", "source_prompt_ids")},
        "updated_at": ["messages.time"],
    },
    file=PROTOCOLS_FILE,
    build=build,
)
