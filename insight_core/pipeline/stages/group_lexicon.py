"""The group's own words."""

from insight_core.db.lexicon import read_marks
from insight_core.lexicon.building import Survey, has_earned_a_call
from insight_core.lexicon.documents import LEXICON_FILE, Term
from insight_core.pipeline.record import GroupRecord
from insight_core.pipeline.stage import Built, Cadence, Stage, columns_of


def survey_of(group: GroupRecord) -> Survey:
    until = group.present if group.until is None else group.until
    return Survey(group.connection, group.chat, group.settings, group.speakers, group.safety, until)


def build(group: GroupRecord) -> Built:
    survey = survey_of(group)
    lexicon = survey.document()
    call_is_due = group.deployment.llm.configured and has_earned_a_call(
        survey.settings, read_marks(group.connection, group.chat.id).asked_seq, group.chat.last_seq
    )
    return Built(
        lexicon.model_dump_json().encode(),
        len(lexicon.terms),
        {
            "terms": len(lexicon.terms),
            "trending": sum(term.trending_until is not None for term in lexicon.terms),
            "explained": sum(term.meaning is not None for term in lexicon.terms),
        },
        waiting=len(survey.next_batch()) if call_is_due else 0,
    )


STAGE = Stage(
    name="group_lexicon",
    description="One row is a trending word or a piece of the group's slang, with its meaning if known.",
    code_version="2",
    upstream=("messages", "operator_rulings"),
    cadence=Cadence.REFRESH,
    columns=columns_of(Term),
    lineage={
        **{each: ["messages.text"] for each in ("term", "kind", "meaning", "uses")},
        "people": ["messages.user_id"],
        "trending_until": ["messages.time"],
        "source_ids": ["messages.message_id"],
    },
    paid_work="terms",
    file=LEXICON_FILE,
    build=build,
)
