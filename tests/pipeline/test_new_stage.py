"""A new asset takes one file and one line."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import insight_core
from tests.support.chat import raw_message, store

STAGE = """
from insight_core.db.history import read_window
from insight_core.pipeline.stage import Built, Stage


def build(group):
    said = read_window(group.connection, group.chat, group.speakers, group.settings.shape, group.now).messages
    return Built(" ".join(each.text for each in said).encode(), len(said), {})


STAGE = Stage(
    name="transcripts", description="", upstream=("messages",),
    columns={"text": "str"}, file="said.txt", build=build
)
"""
USE = """
from insight_assets.launching import launcher
from insight_core.admin.backup.archive import kept_files
from insight_core.admin.erasure.members import forget
from insight_core.admin.rebinding.moving import rebind_group
from insight_core.admin.review import withdraw_messages
from insight_core.base.home import Home
from insight_core.workspace import Workspace
from tests.support.chat import group, sweep
from tests.support.pipeline import Pipeline

home = Home.from_environment()
with Workspace.open(home) as workspace:
    with launcher(home) as dagster:
        dagster.run("sweep")
        assert Pipeline(home, dagster.instance).colours("transcripts") == ["green"]
    path = workspace.folder(group(workspace)) / "said.txt"
    assert path not in kept_files(home)
    path.write_text("damaged")
    sweep(workspace)
    print(path.read_text())
    withdraw_messages(workspace, group(workspace), [1])
    print(path.read_text().strip())
    forget(workspace, "20002")
    print(path.read_text().strip())
    rebind_group(workspace, "1", "2")
    print((workspace.folder(group(workspace, "2")) / "said.txt").read_text().strip())
"""


def test_dagster_backups_repair_recall_erasure_and_rebinding_all_take_it_up(open_workspace, tmp_path):
    words = ["recalled", "forgotten", "kept"]
    store(open_workspace(), [raw_message(word, user=str(20001 + n), at=n) for n, word in enumerate(words)])
    package = Path(insight_core.__file__).parent
    stages = shutil.copytree(package, tmp_path / "code" / "insight_core") / "pipeline" / "stages"
    (stages / "transcripts.py").write_text(STAGE)
    table = stages / "__init__.py"
    table.write_text(table.read_text().replace('"reply_shapes",', '"reply_shapes", "transcripts",'))
    done = subprocess.run(
        [sys.executable, "-c", USE],
        cwd=tmp_path / "code",
        env=os.environ | {"PYTHONPATH": str(package.parent)},
        capture_output=True,
        text=True,
    )
    assert done.stdout.splitlines() == ["recalled forgotten kept", "forgotten kept", "kept", "kept"], (
        done.stderr
    )
