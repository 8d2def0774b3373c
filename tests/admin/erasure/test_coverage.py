"""A new column that could hold a member's words or id fails here until erasure has an answer for it."""

from sqlalchemy import Boolean, Double, Integer

from insight_core.db.schema import metadata
from tests.support.forgetting import populate, tables_naming

# `populate` plants the member in each of these tables, and test_forget.py finds nothing of them afterwards.
PERSONAL = {
    "chats": "group_id bot_id",
    "messages": "bot_id message_id quote_id user_id sender_name text mentions",
    "pairs": "trigger_id reply_id trigger_user_id reply_user_id trigger_text reply_text kind state action "
    "relation form intensity labeller model prompt_hash",
    "rulings": "kind subject",
    "exposures": "turn_id bot_id user_id day injection_types source_ids delivery_source outcome cause",
    "llm_usage": "day purpose group_id user_id",
    "memories": "bot_id scope place layer subject author topic text detail attributes",
    "memory_sources": "user_id",
    "identities": "user_id person",
    "glosses": "term kind meaning",
    "gloss_sources": "term",
    "opt_outs": "user_id group_id",
}
# These keep no member's words or id.
IMPERSONAL = {
    "bots": "bot_id",
    "former_bots": "bot_id",
    "event_counters": "name",
    "memory_vectors": "model vector",  # they go with their memories
    "decisions": "bot_id kind outcome turn_id message_seqs scores keywords source_ids memory_ids reply_ids"
    " removed",
    "bookmarks": "bot_id",
    "aliases": "message_id bot_id",
    "progress": "swept_settings funnel holdup failure retry reports failing_checks",
    "exposure_bubbles": "turn_id message_id",
    "exposure_days": "day",
    "breakers": "reason",
    "pallas_cursors": "source",
    "pallas_gaps": "source",
    "retractions": "chat_key bot_id message_id",
    "llm_months": "month",
    "erased_names": "group_id digest key",
    "erasures": "account user_id",  # the id only while the erasure runs
}


def test_every_column_that_is_not_a_number_is_accounted_for():
    declared = {
        f"{table}.{name}" for table, names in (PERSONAL | IMPERSONAL).items() for name in names.split()
    }
    present = {
        str(column)
        for table in metadata.sorted_tables
        for column in table.c
        if not isinstance(column.type, Integer | Double | Boolean)
    }
    assert present == declared, (
        "Erase it in insight_core/erasure and plant it in `populate`, then list it here."
    )


def test_the_member_is_planted_in_every_personal_table_and_no_other(open_workspace):
    workspace = open_workspace()
    populate(workspace)
    assert tables_naming(workspace) == PERSONAL.keys()
