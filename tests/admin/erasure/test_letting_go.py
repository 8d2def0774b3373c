from insight_core.admin.erasure.upkeep import deletions_due
from insight_core.admin.review import withdraw_messages
from insight_core.db.schema.chat import messages
from insight_core.db.schema.memory import memories
from tests.support.chat import START, exchanges, group, store, sweep
from tests.support.forgetting import FRIEND, MARKER, MEMBER, files_naming, rows_of, tables_naming, texts


def test_a_recalled_message_takes_its_memories_and_their_portrait(workspace, home):
    before = rows_of(workspace, memories)
    withdraw_messages(workspace, group(workspace), [2])
    assert rows_of(workspace, memories) == [row for row in before if row.subject != FRIEND] != before
    assert {path.stem for path in home.portraits.glob("*/*")} == {MEMBER, "20003"}


def test_messages_are_kept_until_a_period_is_set(workspace, clock):
    before = rows_of(workspace, messages)
    clock.now += 3650 * 86400
    sweep(workspace)
    assert rows_of(workspace, messages) == before


def test_a_sweep_deletes_what_is_past_the_period_even_in_quiet_chats(workspace, open_workspace, home, clock):
    remembered = rows_of(workspace, memories)
    store(workspace, exchanges(2, first=4200))  # on the 29th day
    workspace = open_workspace(retention_days=7, groups={"3": {"retention_days": 0}})
    assert deletions_due(workspace)

    assert not sweep(workspace)[0].failures

    old = {row.chat_id for row in rows_of(workspace, messages) if row.time < START + 86400}
    assert old == {group(workspace, "3").id}
    assert {each.text for each in exchanges(2, first=4200)} <= texts(workspace)
    assert rows_of(workspace, memories) == remembered
    assert not deletions_due(workspace)
    assert tables_naming(workspace, [MARKER]) == {"memories"}
    assert {name for name in files_naming(home, [MARKER]) if not name.startswith("insight.db")} == {
        f"{MEMBER}.md",
        f"{FRIEND}.md",
    }
