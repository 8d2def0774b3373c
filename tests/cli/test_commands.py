import os
import subprocess
import sys
import tomllib
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.chat import BOT, exchanges, raw_message, store, sweep, write_jsonl

COMMAND = [sys.executable, "-m", "insight_cli"]


@pytest.fixture
def history(tmp_path):
    return write_jsonl(tmp_path / "聊天 记录.jsonl", exchanges(12))


@pytest.fixture
def learned(open_workspace):
    workspace = open_workspace()
    store(workspace, exchanges(12))
    sweep(workspace)
    return workspace


def test_the_version_is_the_projects_and_loads_nothing_heavy(insight):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))["project"]
    done = insight("--version", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.stdout == f"insight {project['version']}\n"
    loaded = set(done.stderr.split())
    assert "typer" in loaded
    assert not loaded & {"dagster", "numpy", "sqlalchemy"}


def test_importing_twice_changes_nothing(both_databases, insight, history):
    rows = insight("import", history, history, "--json").rows
    assert [(row["read"], row["stored"], row["skipped"]) for row in rows] == [(36, 36, 0), (36, 0, 36)]


def test_bad_lines_are_reported_and_good_ones_stored(insight, history):
    history.write_bytes(b'{"user_id": "1"}\n' + history.read_bytes() + b"oops\n")
    done = insight("import", history, "--json", status=1)
    first, last = done.stderr.splitlines()
    assert "line 1: message_id is missing" in first
    assert "line 38: Invalid JSON" in last
    assert (done.rows[0]["stored"], done.rows[0]["skipped"]) == (36, 2)


def test_a_terminal_gets_a_progress_bar(history):
    pty = pytest.importorskip("pty")
    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen([*COMMAND, "import", history], stderr=terminal, env=environment) as process:
        os.close(terminal)
        shown = b""
        with os.fdopen(screen, "rb", buffering=0) as reader, suppress(OSError):  # a pty ends with EIO
            while chunk := reader.read(4096):
                shown += chunk
    assert process.returncode == 0
    assert b"Importing" in shown
    assert b"100%" in shown


@pytest.mark.parametrize("command", [["status"], ["pairs"], ["show", "1"], ["guidance", "1", "早"]])
def test_an_empty_home_is_refused_by_name(insight, home, command):
    (line,) = insight(*command, status=1).stderr.splitlines()
    assert str(home.root) in line
    assert list(home.root.iterdir()) == []


@pytest.mark.parametrize(
    ("command", "named"),
    [
        (["import", "absent.jsonl"], "absent.jsonl"),
        (["import", "absent.jsonl", "--group", "../up"], "--group"),
        (["show", "404"], "No group 404"),
    ],
)
def test_a_failure_is_one_line(insight, learned, command, named):
    done = insight(*command, status=1)
    (line,) = done.stderr.splitlines()
    assert named in line
    assert done.stdout == ""


def test_a_usage_mistake_is_one_line(insight):
    (line,) = insight("status", "--nope", status=2).stderr.splitlines()
    assert "--nope" in line


def test_status_and_pairs_agree(insight, learned):
    (status,) = insight("status", "--json").rows
    pairs = insight("pairs", "--group", "1", "--json").rows
    assert [status[key] for key in ("bot_id", "group_id", "messages", "pairs_pending")] == [BOT, "1", 36, 0]
    assert status["examples"] == sum(pair["state"] == "accepted" for pair in pairs) > 0
    assert {(pair["trigger_id"], pair["reply_id"], pair["kind"]) for pair in pairs} == {
        (str(at + 1), str(at + 5), "conversation") for at in range(0, 7200, 600)
    }


def test_guidance_comes_from_the_profile_that_show_prints(insight, learned):
    (profile,) = insight("show", f"{BOT}:1", "--json").rows
    pair = profile["direct_pairs"][-1]
    (found,) = insight("guidance", "1", pair["trigger_text"], "--json").rows
    assert pair["reply_text"] in found["prompt"]
    assert pair["source_example_id"] in found["sources"]
    assert insight("guidance", "1", "量子力学").stdout.count(" → ") == 4


@pytest.mark.parametrize(
    ("command", "printed"),
    [
        (["status"], "learning"),
        (["pairs"], "今天火锅好累"),
        (["show", "1"], "36 messages → 12 pairs"),
        (["guidance", "1", "今天火锅好累"], "【群表达指导】"),
        (["threads", "../聊天 记录.jsonl"], "(to 2, quote)"),
    ],
)
def test_readable_output_needs_no_dagster_and_no_utf8_locale(insight, learned, history, command, printed):
    done = insight(*command, env={"PYTHONPROFILEIMPORTTIME": "1", "PYTHONIOENCODING": "ascii"})
    assert printed in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert "dagster" not in imported


def test_threads_stores_nothing(insight, home, history):
    opening, question, answer, *_ = insight("threads", history, "--json").rows
    assert [row["parent_id"] for row in (opening, question, answer)] == [None, "0", "1"]
    assert answer["topic_id"] == question["topic_id"]
    assert (answer["group_id"], answer["message_id"], answer["confidence"]) == ("1", "5", 1)
    assert list(home.root.iterdir()) == []


def test_chat_text_cannot_drive_the_terminal(insight, tmp_path):
    message = raw_message("\x1b[2J[red]早")
    message.sender_name = "甲\nTopic 9"
    printed = insight("threads", write_jsonl(tmp_path / "odd.jsonl", [message])).stdout
    assert "甲 Topic 9: \ufffd[2J[red]早" in printed


@pytest.mark.parametrize("command", [["pairs"], ["pairs", "--json"], ["threads", "../聊天 记录.jsonl"]])
def test_a_reader_that_stops_early_causes_no_complaint(learned, history, home, command):
    environment = os.environ | {"PYTHONUNBUFFERED": ""}
    with subprocess.Popen(
        [*COMMAND, *command], cwd=home.root, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
