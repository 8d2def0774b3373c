"""A large sweep's second process changes nothing but the time that it takes."""

import multiprocessing
import os
import shutil
import subprocess
import sys

import pytest

from insight_core.base.errors import SweepError
from insight_core.db.chats import all_groups
from insight_core.pipeline.options import SweepOptions
from insight_core.pipeline.planning import due_for_sweep
from insight_core.pipeline.second_core import TwoCoreSweep
from tests.support.chat import BOT, exchanges, store, sweep
from tests.support.learned import group_files

pytestmark = pytest.mark.skipif(os.cpu_count() == 1, reason="one core gets no second process")


@pytest.fixture
def workspace(open_workspace):
    return open_workspace(sweep={"second_process_from": 2})


def start(workspace, groups):
    for number in range(groups):
        store(workspace, exchanges(10, group=str(number)))
    with workspace.store.read() as connection:
        chats = all_groups(connection)
    running = TwoCoreSweep(workspace, None, SweepOptions())
    return running, running.run(chats)


def contents(home):
    return {path: content for path, (content, _) in group_files(home).items()}


def test_it_gives_the_same_files_and_a_broken_group_fails_alone(both_databases, workspace, home):
    (broken := home.group_folder(BOT, "1")).parent.mkdir(parents=True)
    broken.touch()
    running, outcomes = start(workspace, 3)
    assert [outcome.chat.group_id for outcome in outcomes] == ["0", "2"]
    assert [chat.group_id for chat in running.failures] == ["1"]
    assert [chat.group_id for chat in due_for_sweep(workspace, SweepOptions())] == ["1"]

    written = contents(home)
    for group in "02":
        shutil.rmtree(home.group_folder(BOT, group))
    sweep(workspace, everything=True, backfill=True)
    assert written and contents(home) == written


def test_if_it_dies_the_groups_that_were_not_reported_stay_due(workspace):
    _, outcomes = start(workspace, 100)  # more than the pipe holds, so it cannot have finished
    reported = [next(outcomes).chat]
    (child,) = (each for each in multiprocessing.active_children() if each.name == "sweep")
    child.kill()
    with pytest.raises(SweepError, match="second process died"):
        for outcome in outcomes:
            reported.append(outcome.chat)
    due = due_for_sweep(workspace, SweepOptions())
    assert len(due) == 100 - len(reported) > 0
    assert not set(due) & set(reported)


@pytest.mark.parametrize("on_sigterm", ["SIG_DFL", "SIG_IGN"])
def test_a_process_that_leaves_a_sweep_unfinished_still_exits(workspace, on_sigterm):
    """A background job ignores SIGINT, and after a run Dagster has it ignore SIGTERM too."""
    start(workspace, 100)
    script = f"""
import signal
signal.signal(signal.SIGTERM, signal.{on_sigterm})
from insight_core.pipeline.second_core import *
from insight_core.pipeline.options import SweepOptions
from insight_core.pipeline.planning import due_for_sweep
workspace = Workspace.open(Home.from_environment(), Settings(sweep=dict(second_process_from=2)))
left_open = TwoCoreSweep(workspace, None, SweepOptions()).run(due_for_sweep(workspace, SweepOptions()))
print(next(left_open).chat.group_id)
"""
    assert subprocess.check_output([sys.executable, "-c", script], timeout=60, text=True).strip() == "0"
