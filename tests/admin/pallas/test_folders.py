"""Importing and exporting Pallas-Bot's files. The chat is model-written."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from insight_core.admin.erasure import forget
from insight_core.admin.pallas.exporting import MARKER_FILE, export_folder
from insight_core.admin.pallas.formats import as_integer
from insight_core.admin.pallas.importing import import_folder
from insight_core.admin.review import ban, roll_back, withdraw_messages
from insight_core.base.errors import InputError
from insight_core.db.pairs import count_stale, label_queue
from insight_core.db.schema import metadata
from insight_core.db.schema.chat import STAND_IN, messages
from insight_core.db.schema.style import pairs
from insight_core.models.labels import Labeller
from insight_core.style.backups import list_backups, read_profile
from insight_core.style.learned import LearnedStyle
from insight_core.workspace import scratch_workspace
from tests.support.chat import exchanges, group, store, sweep
from tests.support.forgetting import files_naming, rows_of, tables_naming

AN_LLM = Labeller(Labeller.LLM, "model", "prompt")


def examples(count, group_id=1):
    """What Pallas-Bot would have made of `exchanges`."""
    seen = exchanges(count, group=str(group_id))
    return [
        {
            "example_id": f"{group_id}:{reply.message_id}:10001",
            "created_at": reply.time,
            "bot_id": 10001,
            "group_id": group_id,
            "scene": "group_chat",
            "trigger_text": trigger.text,
            "reply_text": reply.text,
            "label": {"interaction_actions": ["wink", "Comfort"], "semantic_relations": ["follow up"]},
            "source_kind": "human_pair",
            "trigger_user_id": int(trigger.user_id),
            "reply_user_id": int(reply.user_id),
            "pair_relation": "quoted",
        }
        for trigger, reply in zip(seen[1::3], seen[2::3], strict=True)
    ]


def v2_entry(rows):
    direct = [row | {"source_example_id": row["example_id"]} for row in rows]
    return {"bot_id": 10001, "group_id": rows[0]["group_id"], "human_only": True, "direct_pairs": direct}


@pytest.fixture
def folder_of(tmp_path):
    def write(rows, *v2_entries):
        (folder := tmp_path / "pallas").mkdir(exist_ok=True)
        lines = (row if isinstance(row, str) else json.dumps(row) for row in rows)
        (folder / "examples.jsonl").write_text("\n".join(lines))
        if v2_entries:
            (folder / "profiles.json").write_text(json.dumps({"profiles": v2_entries}))
        return folder

    return write


def take(workspace, folder):
    return import_folder(workspace, folder, lambda line: pytest.fail(line.cause))


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.json*")}


def state(workspace):
    return [rows_of(workspace, table) for table in metadata.sorted_tables], contents(workspace.home.groups)


@pytest.mark.parametrize("order", ["messages first", "swept first", "examples first"])
def test_labels_are_not_paid_for_again(both_databases, open_workspace, folder_of, order):
    workspace = open_workspace()
    if order != "examples first":
        store(workspace, exchanges(6))
    if order == "swept first":
        sweep(workspace)
    assert take(workspace, folder_of(examples(6))).fates == {"imported": 6}
    assert store(workspace, exchanges(6)) == (18 if order == "examples first" else 0)
    sweep(workspace, everything=True, backfill=True)
    stand_ins = [row for row in rows_of(workspace, messages) if row.bot_id == STAND_IN]
    assert len(stand_ins) == (12 if order == "examples first" else 0)
    labels = [(row.state, row.action, row.relation) for row in rows_of(workspace, pairs)]
    assert labels == [("accepted", "comfort", "follow_up")] * 6
    chat = group(workspace)
    with workspace.store.read() as connection:
        assert label_queue(connection, chat.id, 10) == []
        assert count_stale(connection, chat.id, AN_LLM) == 0
    assert take(workspace, folder_of(examples(6))).fates == {"already_labelled": 6}


def test_stand_ins_leave_shape_and_lexicon_alone(open_workspace, folder_of):
    workspace = open_workspace()
    store(workspace, exchanges(6))
    sweep(workspace)
    files = [workspace.folder(group(workspace)) / name for name in ("reply_shape.json", "lexicon.json")]
    before = [path.read_bytes() for path in files]
    take(workspace, folder_of(examples(40)))
    sweep(workspace)
    assert [path.read_bytes() for path in files] == before


def test_a_second_import_changes_nothing_and_neither_changes_the_folder(open_workspace, folder_of, clock):
    workspace, folder = open_workspace(), folder_of(examples(30), v2_entry(examples(3)))
    original = contents(folder)
    take(workspace, folder)
    first = state(workspace)
    clock.now += 100
    take(workspace, folder)
    assert state(workspace) == first
    assert contents(folder) == original


def test_what_is_left_out_is_counted_and_bad_lines_are_numbered(open_workspace, folder_of):
    workspace, bad = open_workspace(blocklist=["早点"]), []
    store(workspace, exchanges(1))
    withdraw_messages(workspace, group(workspace), [2])
    changes = [
        {},
        {"reply_text": "加我微信 13812345678"},
        {"reply_is_bot": True},
        {"reply_user_id": 0},
        {"group_id": "../x"},
        {},
        {},
    ]
    rows = [row | change for row, change in zip(examples(7), changes, strict=True)]
    report = import_folder(workspace, folder_of([*rows, '{"cut']), bad.append)
    assert [line.number for line in bad] == [5, 8]
    assert {"recalled", "not_human", "unknown_author", "blocked_word"} < report.fates.keys()
    assert [row.reply_text for row in rows_of(workspace, pairs)] == ["下次一起"]


def test_a_damaged_profile_stops_the_import_before_it_begins(open_workspace, folder_of):
    workspace, folder = open_workspace(), folder_of(examples(2))
    (folder / "profiles.json").write_text('{"profiles": [')
    with pytest.raises(InputError, match="not a Pallas-Bot profile"):
        take(workspace, folder)
    assert rows_of(workspace, messages) == []


@pytest.mark.parametrize("by_setting", [False, True])
def test_each_group_can_go_back_to_its_own_v2_profile(open_workspace, folder_of, by_setting):
    workspace = open_workspace(active_pipeline="v2" if by_setting else "v3")
    only_in_v2 = examples(1)[0] | {"reply_text": "涮起来再说"}
    take(workspace, folder_of(examples(5), v2_entry([only_in_v2]), v2_entry(examples(2, group_id=2))))
    chat = group(workspace)
    if not by_setting:
        roll_back(workspace, chat)
    (backup,) = list_backups(workspace.folder(chat))
    assert len(json.loads(backup.path.read_bytes())["profiles"]) == 1
    style = LearnedStyle(workspace.folder(chat))
    guidance = style.guidance(only_in_v2["trigger_text"], workspace.settings, workspace.safety("1"))
    assert "涮起来再说" in repr(guidance)


def test_a_forgotten_member_goes_and_no_import_brings_them_back(open_workspace, folder_of):
    workspace, rows = open_workspace(), examples(4)
    rows[0] |= {"reply_user_id": 770077001, "reply_text": "紫色河马真棒"}
    folder = folder_of(rows, v2_entry(rows))
    take(workspace, folder)
    forget(workspace, "770077001")
    assert take(workspace, folder).fates == {"forgotten": 1, "already_labelled": 3}
    (backup,) = list_backups(workspace.folder(group(workspace)))
    assert len(read_profile(backup.path).direct_pairs) == 3
    assert tables_naming(workspace) == files_naming(workspace.home) == set()


def test_an_export_keeps_to_the_format_and_comes_back_the_same(open_workspace, folder_of, tmp_path):
    workspace, first, second = open_workspace(), tmp_path / "first", tmp_path / "second"
    take(workspace, folder_of(examples(30) + examples(4, group_id=2)))
    store(workspace, exchanges(2, group="lounge"))
    ban(workspace, group(workspace, "2"), ["2:2"])
    report = export_folder(workspace, first)
    assert (report.examples, report.unfit_groups) == (33, ["10001:lounge"])
    large, small = json.loads((first / "profiles.json").read_bytes())["profiles"]
    assert (large["group_id"], large["human_only"], len(large["direct_pairs"])) == (1, True, 6)
    (pattern,) = large["behavior_patterns"]
    assert (len(pattern["representative_triggers"]), type(pattern["responder_ids"][0])) == (3, int)
    assert "辛苦了" not in repr(small)
    assert (first / MARKER_FILE).exists()
    with scratch_workspace(workspace.settings) as other:
        take(other, first)
        export_folder(other, second)
    assert contents(second) == contents(first)


def test_the_commands(insight, folder_of):
    folder = folder_of([*examples(3), "nonsense"])
    done = insight("pallas", "import", folder)
    assert "Imported 3 examples" in done.stdout
    assert "line 4" in done.stderr
    assert "--force" in insight("pallas", "export", folder, status=1).stderr
    assert insight("pallas", "export", folder, "--force", "--json").rows[0]["examples"] == 3


@given(st.text() | st.from_regex(r"-?[0-9]+", fullmatch=True))
def test_an_id_is_an_integer_only_if_it_survives_as_one(account):
    number = as_integer(account)
    assert number is None or (str(number) == account and abs(number) < 2**63)
