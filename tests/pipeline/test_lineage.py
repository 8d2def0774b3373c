"""What the asset graph says is true."""

import time
from pathlib import Path

import dagster as dg
from dagster._core.definitions.data_version import CachingStaleStatusResolver
from dagster._core.loader import LoadingContextForTest

from insight_assets.launching import launcher
from insight_core.admin.review import ban
from insight_core.base.clock import DAY
from insight_core.base.home import Home
from insight_core.base.settings import Settings
from resources.llm import Llm
from tests.lexicon.test_lexicon import explain, store_a_due_batch
from tests.memory.test_extraction import note_everything
from tests.pipeline.test_partition_status import RANGE
from tests.support.chat import BOT, START, exchanges, group, raw_message, store
from tests.support.exposures import do_harm
from tests.support.learned import counts
from tests.support.pipeline import Pipeline
from tests.support.scripted_llm import completion


def only(name):
    return {"tags": {"dagster/partition": f"{BOT}:{name}"}}


def nodes(pipeline):
    graph = pipeline.definitions.get_repository_def().asset_graph
    return {node.key.to_user_string(): node for node in graph.asset_nodes}


def unsynced(pipeline):
    """By the resolver that the UI asks."""
    instance, graph = pipeline.instance, pipeline.definitions.get_repository_def().asset_graph
    resolver = CachingStaleStatusResolver(instance, graph, LoadingContextForTest(instance))
    return {
        (name, key)
        for name, node in nodes(pipeline).items()
        for key in (
            instance.get_dynamic_partitions(node.partitions_def.name) if node.partitions_def else [None]
        )
        if resolver.get_status(node.key, key).name == "STALE"
    }


def shown(run, asset):
    events = [each for each in run.get_asset_materialization_events() if each.asset_key == dg.AssetKey(asset)]
    return {name: entry.value for name, entry in events[0].materialization.metadata.items()}


def test_what_no_run_writes_is_external_and_counted(workspace, pipeline):
    external = {name for name, node in nodes(pipeline).items() if not node.is_materializable}
    assert external == {"messages", "private_messages", "operator_rulings", "exposure_outcomes", "health"}
    pipeline.run()
    (record,) = pipeline.instance.fetch_observations(dg.AssetKey("messages"), 5).records
    assert record.asset_observation.metadata["dagster/row_count"].value == 3 * len(exchanges(8))


def test_each_table_has_columns_that_come_from_real_ones_and_a_link_to_its_code(pipeline):
    tables = {
        name: node for name, node in nodes(pipeline).items() if name not in {"health", "reply_link_model"}
    }
    columns = {
        name: {column.name for column in node.metadata["dagster/column_schema"].columns}
        for name, node in tables.items()
    }
    for name, node in tables.items():
        lineage = node.metadata["dagster/column_lineage"].deps_by_column
        assert bool(lineage) == bool(node.parent_keys)
        assert lineage.keys() <= columns[name]
        for source in (each for sources in lineage.values() for each in sources):
            assert source.asset_key in node.parent_keys
            assert source.column_name in columns[source.asset_key.to_user_string()]
        assert node.code_version
        assert Path(node.metadata["dagster/code_references"].code_references[0].file_path).is_file()


def test_a_check_stays_failed_and_names_the_group_that_is_still_damaged(workspace, pipeline, home):
    key = dg.AssetCheckKey(dg.AssetKey("style_profiles"), "profile_schema")
    pipeline.run()
    for name in "12":
        (home.group_folder(BOT, name) / "profiles.json").write_text("{")
    checks = pipeline.definitions.resolve_job_def("sweep").get_subset(
        asset_selection=set(), asset_check_selection={key}
    )
    checks.execute_in_process(instance=pipeline.instance)
    pipeline.run(**only("1"))
    latest = pipeline.instance.get_latest_asset_check_evaluation_record(key)
    assert (latest.status.name, latest.evaluation.description) == ("FAILED", f"Fails in {BOT}:2.")
    pipeline.run(**only("2"))
    assert pipeline.instance.get_latest_asset_check_evaluation_record(key).status.name == "SUCCEEDED"


def test_a_partition_with_no_group_fails_alone(workspace, pipeline):
    pipeline.run()
    pipeline.instance.add_dynamic_partitions("groups", [f"{BOT}:555000"])
    assert not pipeline.run(tags=RANGE | {"dagster/asset_partition_range_end": f"{BOT}:555000"}).success
    assert pipeline.colours() == ["green", "green", "green", "red"]


def test_a_sweep_heals_a_backfill_that_died(workspace, pipeline, monkeypatch):
    pipeline.run()
    with monkeypatch.context() as patch:
        patch.setattr("insight_core.pipeline.run.Sweep.build", lambda *_: 1 / 0)
        pipeline.run(tags=RANGE)
    assert pipeline.colours() == ["red"] * 3
    pipeline.run()
    assert pipeline.all_green()


def test_only_what_is_out_of_date_is_unsynced(workspace, pipeline):
    do_harm(workspace, days=[0])
    pipeline.run()
    assert unsynced(pipeline) == set()
    for job in ("tune", "paid_memory"):
        assert pipeline.run(job, partition_key=BOT if job == "paid_memory" else None).success
    assert pipeline.run("extract", partition_key=BOT).success
    pipeline.run(**only("2"))
    pipeline.run(**only("3"), asset_selection=[dg.AssetKey("candidate_pairs")])
    assert unsynced(pipeline) == set()

    store(workspace, exchanges(3, first=8))
    pipeline.run(**only("1"), asset_selection=[dg.AssetKey("candidate_pairs")])
    assert unsynced(pipeline) == {("labeled_examples", f"{BOT}:1")}
    ban(workspace, group(workspace, "2"), [], ["这句话不许再说"])
    pipeline.run()
    assert unsynced(pipeline) == set()

    store(workspace, exchanges(3, group="2", first=8))
    pipeline.run()
    assert unsynced(pipeline) == {("style_evaluations", f"{BOT}:2")}  # it is made only on request
    pipeline.run("evaluate", **only("2"))
    assert unsynced(pipeline) == set()


def test_nothing_in_a_fresh_demo_is_unsynced(insight, home):
    insight("demo", "--no-serve")
    demo = Home(home.data / "demo")
    with launcher(demo) as dagster:
        pipeline = Pipeline(demo, dagster.instance)
        assert unsynced(pipeline) == set()
        assert pipeline.colours("style_evaluations") == ["green"] * 3


def test_a_backfill_says_which_pairs_wait_and_the_job_that_it_names_pays(workspace, pipeline, with_llm):
    pipeline.instance.add_dynamic_partitions("groups", [f"{BOT}:1"])
    free = shown(pipeline.run(**only("1")), "labeled_examples")
    assert free["waiting"] == "Waiting for the LLM: 8 pairs. The job paid_sweep pays for them."
    assert with_llm.requests == []
    paid = shown(pipeline.run("paid_sweep", **only("1")), "labeled_examples")
    assert ("waiting" in paid, paid["dagster/row_count"], len(with_llm.requests)) == (False, 8, 1)
    assert pipeline.run("paid_sweep").success
    assert {counts(workspace, name) for name in "123"} == {(8, 0, 0)}


def test_a_backfill_says_which_terms_wait_and_the_job_that_it_names_pays(open_workspace, pipeline, with_llm):
    store_a_due_batch(open_workspace())
    with_llm.script = lambda request: completion(explain(request.user))
    assert "terms. The job paid_sweep" in shown(pipeline.run(), "group_lexicon")["waiting"]
    assert with_llm.requests == []
    paid = shown(pipeline.run("paid_sweep"), "group_lexicon")
    assert "waiting" not in paid
    assert paid["explained"]


def test_memory_says_what_waits_and_the_job_that_it_names_pays(
    open_workspace, pipeline, with_llm, monkeypatch
):
    monkeypatch.setenv("INSIGHT_MODE", "reply")
    at = int(time.time() - 1.5 * DAY - START)
    store(
        open_workspace(), [raw_message(f"我喜欢{user}号茶叶", user=user, at=at) for user in "23"], live=True
    )
    with_llm.script = note_everything
    pipeline.instance.add_dynamic_partitions("bots", [BOT])
    free = shown(pipeline.run("extract", partition_key=BOT), "memory_events")
    assert free["state"] == "Waiting for the LLM: 2 messages. The job paid_memory pays for them."
    assert with_llm.requests == []
    run = pipeline.run("paid_memory", partition_key=BOT)
    paid = [shown(run, name) for name in ("memory_events", "diaries")]
    assert [(each["state"], each["dagster/row_count"]) for each in paid] == [
        ("up to date", 2),
        ("up to date", 1),
    ]


def test_the_llm_resource_shows_its_settings_and_no_secret():
    llm = {"base_url": "https://me:hush@llm.example/v1?key=hush", "model": "small", "api_key": "hush"}
    resource = Llm.of(Settings(llm=llm))
    assert (resource.endpoint, resource.model, resource.batch_size) == (
        "https://llm.example:443/v1",
        "small",
        8,
    )
    assert "label 600" in resource.budget
    assert "hush" not in repr(resource)


def test_whatever_can_call_the_llm_is_in_its_pool(pipeline):
    assert (
        {name for name, node in nodes(pipeline).items() if node.pools == {"llm"}}
        >= {name for name, node in nodes(pipeline).items() if "llm" in node.kinds}
        >= {"labeled_examples", "group_lexicon", "memory_events", "diaries", "chapters"}
    )
