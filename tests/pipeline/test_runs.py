"""What a run tells Dagster, and what a killed one leaves behind."""

import subprocess
import sys
import threading

import dagster as dg

from resources.sweep_config import SweepConfig
from tests.support.chat import BOT, TRIGGERS, exchanges, store
from tests.support.learned import counts, group_files
from tests.support.scripted_llm import Response, accept_all


def labelling(*groups):
    return SweepConfig(groups=list(groups), label_pending=True).as_run_config()


def health(run):
    """Whether the labelling check passed, by partition. None is the run as a whole."""
    found = [each for each in run.get_asset_check_evaluations() if each.check_name == "labelling_health"]
    return [(each.partition, each.passed) for each in found]


def test_a_second_sweep_makes_no_call_no_write_and_no_event(workspace, pipeline, insight, with_llm, home):
    store(workspace, exchanges(8, first=8))
    rows = insight("sweep", "--json", "--max-pairs", 10).rows
    assert [row["examples"] - row["provisional"] for row in rows] == [10, 8, 8]
    pipeline.run(config=labelling())

    def traces():
        return len(with_llm.requests), group_files(home), pipeline.instance.get_runs_count()

    before = traces()
    assert insight("sweep", "--json").rows == []
    assert pipeline.run(config=labelling("1")).get_asset_materialization_events() == []
    calls, written, runs = before
    assert traces() == (calls, written, runs + 1)


def test_a_check_reports_a_partition_only_when_it_turns_and_stays_failed_meanwhile(
    workspace, pipeline, with_llm
):
    healthy = pipeline.run(config=labelling("1"))
    assert [each.passed for each in healthy.get_asset_check_evaluations()] == [True] * 4
    with_llm.script = lambda _: Response({}, 503)
    outage = pipeline.run(config=labelling("2"))
    assert outage.success
    assert health(outage) == [(f"{BOT}:2", False), (None, False)]
    assert health(pipeline.run(config=labelling("2"))) == [(None, False)]
    assert health(pipeline.run(config=labelling("1"))) == [(None, False)]
    key = dg.AssetCheckKey(dg.AssetKey("labeled_examples"), "labelling_health")
    assert pipeline.instance.get_latest_asset_check_evaluation_record(key).status.name == "FAILED"
    with_llm.script = accept_all
    assert health(pipeline.run(config=labelling("2"))) == [(f"{BOT}:2", True), (None, True)]


def test_dagster_is_told_no_chat_text_member_id_or_key(workspace, pipeline, with_llm, home):
    (home.group_folder(BOT, "3") / "profiles.json").mkdir(parents=True)
    with_llm.script = lambda request: (
        accept_all(request)
        if len(with_llm.requests) == 1
        else Response({"error": [request.user, request.headers["Authorization"]]}, 401)
    )
    run = pipeline.run(config=labelling())
    told = repr([pipeline.instance.all_logs(run.run_id), pipeline.instance.get_run_by_id(run.run_id)])
    assert all(phrase in told for phrase in ["learning", "endpoint refused", f"{BOT}:3 failed"])
    members = [form.format(20001 + number) for number in range(9) for form in ("'{}'", " {} ", "member{}")]
    assert [secret for secret in [*TRIGGERS[:8], "辛苦了", "sk-test-key", *members] if secret in told] == []


def test_a_killed_run_loses_no_pair_and_gives_up_its_place(workspace, pipeline, with_llm):
    stalled, killed = threading.Event(), threading.Event()

    def stall_after_one(request):
        if len(with_llm.requests) > 1:
            stalled.set()
            killed.wait(120)
        return accept_all(request)

    def status_after_two_ticks():
        assert pipeline.tick_sensor("failed_partitions") + pipeline.tick_sensor("failed_partitions") == []
        (run,) = pipeline.instance.get_runs()
        return run.status.name

    with_llm.script = stall_after_one
    with subprocess.Popen([sys.executable, "-m", "insight_cli", "sweep"]) as process:
        try:
            assert stalled.wait(120)
            assert status_after_two_ticks() == "STARTED"
        finally:
            process.kill()
    killed.set()
    assert status_after_two_ticks() == "FAILURE"
    pipeline.tick_schedule("sweep_schedule")
    assert {counts(workspace, name) for name in "123"} == {(8, 0, 0)}
    assert len(with_llm.requests) <= 5  # the batch that was answered is not paid for again
    assert pipeline.all_green()
