from insight_core.db.schema.chat import messages
from tests.support.chat import BOT, raw_message, store
from tests.support.forgetting import rows_of


def test_the_schedule_applies_retention_when_no_group_is_due(open_workspace, pipeline, monkeypatch):
    workspace = open_workspace()
    store(workspace, [raw_message("很久以前", group=f"{BOT}/20001", at=-10 * 365 * 86400)])
    assert pipeline.tick_schedule("sweep_schedule") == []

    monkeypatch.setenv("INSIGHT_RETENTION_DAYS", "30")

    assert [run.success for run in pipeline.tick_schedule("sweep_schedule")] == [True]
    assert rows_of(workspace, messages) == []
    assert pipeline.tick_schedule("sweep_schedule") == []
