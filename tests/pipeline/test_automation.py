"""Definitions, schedules and sensors."""

from importlib.resources import files
from pathlib import Path

from insight_assets.definitions import build_definitions
from tests.support.chat import BOT, exchanges, store
from tests.support.learned import counts


def reported(run):
    return {
        (event.asset_key.to_user_string(), event.partition)
        for event in run.get_asset_materialization_events()
    }


def test_the_code_location(home):
    repository = build_definitions(home).get_repository_def()
    assert {
        node.key.to_user_string(): sorted(key.to_user_string() for key in node.parent_keys)
        for node in repository.asset_graph.asset_nodes
    } == {
        "messages": [],
        "reply_link_model": ["messages"],
        "candidate_pairs": ["messages", "reply_link_model"],
        "operator_rulings": [],
        "labeled_examples": ["candidate_pairs", "operator_rulings"],
        "style_profiles": ["labeled_examples", "operator_rulings"],
        "reply_shapes": ["messages"],
        "exposure_outcomes": ["messages", "protocol_patterns", "style_profiles"],
        "experiment_verdicts": ["exposure_outcomes"],
        "fleet_verdict": ["experiment_verdicts"],
        "protocol_patterns": ["messages"],
        "group_lexicon": ["messages", "operator_rulings"],
        "style_evaluations": ["messages", "style_profiles", "voice_profiles"],
        "voice_profiles": ["group_lexicon", "messages", "operator_rulings"],
        "private_messages": [],
        "memory_events": ["messages", "private_messages"],
        "diaries": ["memory_events"],
        "chapters": ["diaries"],
        "health": [],
    }
    assert {job.name for job in repository.get_all_jobs()} == {
        "__ASSET_JOB",
        "sweep",
        "paid_sweep",
        "paid_memory",
        "refresh",
        "evaluate",
        "tune",
        "extract",
        "write_diaries",
        "write_chapters",
        "housekeeping",
    }
    assert {each.job_name: each.cron_schedule for each in repository.schedule_defs} == {
        "sweep": "0 */6 * * *",
        "refresh": "*/20 * * * *",
        "tune": "30 4 * * 1",
        "extract": "10 * * * *",
        "write_diaries": "40 6 * * *",
        "write_chapters": "50 7 * * 1",
        "housekeeping": "30 3 * * *",
    }
    assert {each.name for each in repository.sensor_defs} == {
        "new_groups",
        "failed_partitions",
        "exposure_settlement",
        "health_watch",
    }
    automation = [*repository.schedule_defs, *repository.sensor_defs]
    assert {each.default_status.name for each in automation} == {"RUNNING"}


def test_the_checkouts_dagster_yaml_is_the_packaged_one():
    in_checkout = Path(__file__).parents[2] / "dagster_home" / "dagster.yaml"
    assert in_checkout.read_bytes() == (files("resources.instance") / "dagster.yaml").read_bytes()


def test_the_sweep_schedule_labels_full_batches_and_then_skips(workspace, pipeline, with_llm):
    store(workspace, exchanges(3, first=8))
    assert [run.success for run in pipeline.tick_schedule("sweep_schedule")] == [True]
    assert pipeline.all_green()
    assert (counts(workspace), len(with_llm.requests)) == ((8, 3, 0), 3)
    assert pipeline.tick_schedule("sweep_schedule") == []
    assert pipeline.tick_schedule("refresh_schedule") == []


def test_the_refresh_schedule_recounts_without_reporting_each_time(workspace, pipeline):
    (first,) = pipeline.tick_schedule("refresh_schedule")
    assert reported(first) == {
        (asset, f"{BOT}:{name}") for asset in ("reply_shapes", "group_lexicon") for name in "123"
    }
    store(workspace, exchanges(3, first=8))
    (second,) = pipeline.tick_schedule("refresh_schedule")
    assert (first.success, second.success, reported(second)) == (True, True, set())
    assert pipeline.tick_schedule("refresh_schedule") == []


def test_the_refresh_schedule_runs_after_a_sweep(workspace, pipeline):
    # Dagster then looks up the version of `messages`, which it cannot always do in a run with no partition.
    pipeline.run()
    store(workspace, exchanges(3, first=8))
    assert [run.success for run in pipeline.tick_schedule("refresh_schedule")] == [True]
    assert [run.success for run in pipeline.tick_schedule("tune_schedule")] == [True]
    assert pipeline.run().success


def test_a_new_group_is_swept_once(workspace, pipeline):
    assert [run.success for run in pipeline.tick_sensor("new_groups")] == [True]
    assert pipeline.tick_sensor("new_groups") == []
    store(workspace, exchanges(3, group="4"))
    (run,) = pipeline.tick_sensor("new_groups")
    assert {key for _, key in reported(run)} == {f"{BOT}:4"}
    assert pipeline.all_green()


def test_tuning_on_few_quotes_keeps_the_weights(workspace, pipeline, insight, home):
    (run,) = pipeline.tick_schedule("tune_schedule")
    assert reported(run) == {("reply_link_model", None)}
    (row,) = insight("tune", "--json").rows
    assert row["adopted"] is False
    assert not home.tuned_link_model.exists()
