"""The settlement sensor, and what Dagster hears of the experiment."""

import dagster as dg

from insight_core.experiment.breaker import BreakerView
from insight_core.experiment.verdicts import VERDICT_FILE, fleet_verdict_file
from resources.sweep_config import SweepConfig
from tests.pipeline.test_automation import reported
from tests.support.chat import BOT, START, raw_message, store
from tests.support.exposures import deliver, do_harm

SENSOR = "exposure_settlement"
KEY = f"{BOT}:1"
EXPERIMENT = {("experiment_verdicts", KEY), ("fleet_verdict", None)}


def test_a_tick_settles_and_the_sweep_reports_it_once(workspace, pipeline, home):
    pipeline.run()
    assert pipeline.tick_sensor(SENSOR) == []
    assert (list(home.data.rglob("*verdict.json")), pipeline.colours("experiment_verdicts")) == (
        [],
        [None] * 3,
    )
    deliver(workspace, delivered_at=START + 9000)
    store(workspace, [raw_message("答非所问", at=9005)])
    assert pipeline.tick_sensor(SENSOR) == []
    for path in (home.group_folder(BOT, "1") / VERDICT_FILE, fleet_verdict_file(home)):
        assert '"negatives":1' in path.read_text()
    assert reported(pipeline.run()) >= EXPERIMENT
    assert reported(pipeline.run(config=SweepConfig(groups=[KEY]).as_run_config())) == set()
    assert pipeline.tick_schedule("sweep_schedule") == []


def test_a_trip_is_reported_at_once_and_only_once(workspace, pipeline, home, with_llm):
    pipeline.run()
    do_harm(workspace)
    (run,) = pipeline.tick_sensor(SENSOR)
    assert (run.success, with_llm.requests) == (True, [])
    assert reported(run) >= EXPERIMENT
    assert not BreakerView(home.group_folder(BOT, "1") / VERDICT_FILE).allows_injection()
    assert pipeline.tick_sensor(SENSOR) == []


def test_the_fleet_can_trip_when_no_group_does(workspace, pipeline):
    pipeline.run()
    for name in "123":
        do_harm(workspace, name, range(4))
    (run,) = pipeline.tick_sensor(SENSOR)
    assert (run.success, reported(run)) == (True, {("fleet_verdict", None)})
    event = pipeline.instance.get_latest_materialization_event(dg.AssetKey("fleet_verdict"))
    assert event.asset_materialization.metadata["state"].value == "tripped"
