"""The pairs that a labeller accepted and the operator has not banned."""

from collections import Counter

from insight_core.db import pairs as pair_store
from insight_core.pipeline.local_labelling import current_labeller
from insight_core.pipeline.record import GroupRecord
from insight_core.pipeline.stage import Built, Stage, columns_of
from insight_core.style.documents import EXAMPLES_FILE, ExampleRow


def build(group: GroupRecord) -> Built:
    stale = pair_store.count_stale(group.connection, group.chat.id, current_labeller(group.deployment))
    return Built(
        "".join(row.model_dump_json() + "\n" for row in group.examples).encode(),
        len(group.examples),
        {"state": group.status.state.value, "examples": len(group.examples), "stale_labels": stale},
        {"Pairs": group.status.pairs, "Labeller": Counter(row.label.labeller for row in group.examples)},
        pair_store.backlog(group.connection, group.chat.id).pairs if group.deployment.llm.configured else 0,
    )


STAGE = Stage(
    name="labeled_examples",
    description="One row is a pair labelled as a real reply that could be reused.",
    code_version="4",
    upstream=("candidate_pairs", "operator_rulings"),
    columns=columns_of(ExampleRow),
    lineage={
        "created_at": ["candidate_pairs.time"],
        "pair_kind": ["candidate_pairs.kind"],
        "pair_relation": ["candidate_pairs.quoted"],
        "trigger_text": ["candidate_pairs.trigger_text"],
        "reply_text": ["candidate_pairs.reply_text"],
        "trigger_user_id": ["candidate_pairs.trigger_user_id"],
        "reply_user_id": ["candidate_pairs.reply_user_id"],
        "trigger_message_id": ["candidate_pairs.trigger_id"],
        "reply_message_id": ["candidate_pairs.reply_id"],
        "label": ["candidate_pairs.trigger_text", "candidate_pairs.reply_text"],
    },
    paid_work="pairs",
    file=EXAMPLES_FILE,
    build=build,
)
