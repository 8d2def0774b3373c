"""Every kind of file under data/ is damaged, for the runtime, the commands and the next sweep."""

from contextlib import closing

import pytest

from insight_core.admin.erasure import forget
from insight_core.admin.review import ban
from insight_core.base.errors import InsightError
from insight_core.base.settings import Settings
from insight_core.base.settings.llm import LlmSettings
from insight_core.base.settings.token import access_token
from insight_core.db.memories import add_memory
from insight_core.db.progress import get_progress
from insight_core.models.memories import Memory, Place, Scope
from insight_core.pipeline.damage import files_differ
from insight_core.pipeline.link_model import current_link_model, tune_link_model
from insight_core.pipeline.memory.portraits import write_portraits
from insight_core.pipeline.settlement import update_verdicts
from insight_core.threads import LinkModel
from tests.faults.deployment import LONG, Deployment
from tests.support.chat import BOT, START, TRIGGERS, exchanges, group, store, sweep
from tests.support.exposures import do_harm
from tests.support.postgres import free_port

DAMAGE = {
    "cut off": lambda content: content[: len(content) // 2],
    "empty": lambda _: b"",
    "zeros": lambda content: bytes(len(content)),
    "not text": lambda content: b"\xff\xfe" + content[::-1],
    "another shape": lambda _: b'{"schema_version": [], "profiles": 1, "state": NaN}',
    "nested": lambda _: b"[" * 100_000,
}
KINDS = list(DAMAGE) if LONG else ["cut off"]
VIEWS = {
    *("candidate_pairs.parquet", "examples.jsonl", "profiles.json", "reply_shape.json", "lexicon.json"),
    *("protocol_patterns.json", "voice.json", "verdict.json", "review.json"),
}
READING_FILES = [("show", "1"), ("guidance", "1", TRIGGERS[0]), ("lexicon", "1"), ("rollback", "1")]
READING_THE_DATABASE = [("status",), ("examples", "1"), ("experiment",), ("rollback", "1", "--list")]


def spoil(kind, *paths):
    for path in paths:
        path.write_bytes(DAMAGE[kind](path.read_bytes()))


def learn(workspace):
    """Leaves group 1 with a file of every kind, and nothing new. Returns its folder."""
    for first in (0, 20):
        store(workspace, exchanges(20, first=first))
        sweep(workspace)
    ban(workspace, group(workspace), [], ["这句话不许再说"])
    do_harm(workspace, days=[0])
    update_verdicts(workspace)
    sweep(workspace)
    folder = workspace.folder(group(workspace))
    assert {path.name for path in folder.iterdir()} == VIEWS | {"backups"}
    return folder


@pytest.fixture
def learned(deploy, llm):
    site = deploy()
    with site.open() as workspace:
        workspace.settings = workspace.settings.model_copy(update={"llm": LlmSettings(**llm.settings)})
        site.folder = learn(workspace)
    site.home.tuned_link_model.write_bytes(LinkModel.shipped().to_bytes())
    return site


@pytest.mark.parametrize("kind", KINDS)
def test_the_runtime_and_the_commands_say_what_is_damaged_and_their_advice_heals_it(learned, llm, kind):
    site, data = learned, learned.home.data
    good, asked = site.files(), len(llm.requests)
    views = [*(site.folder / name for name in VIEWS), data / "fleet_verdict.json"]

    def look(server):
        for page in ("/", "/console/groups/1"):
            assert server.http.get(page, follow_redirects=True).status_code == 200
        assert server.post()
        return server.context("1", TRIGGERS[0])["sources"], server.health()["warnings"]

    site.settings["EXPERIMENT__CONTROL_SHARE"] = "0"
    with site.serving() as server:
        sources, warnings = look(server)
        assert sources
        assert not warnings
        spoil(kind, *views, *site.folder.glob("backups/*"), site.home.tuned_link_model)
        sources, warnings = look(server)
        assert sources, "the last good copies stay in use"
        assert any("profiles.json is damaged" in warning for warning in warnings)

    for command in READING_FILES:
        site.attempt(*command).assert_failed_clearly(f"{data}/")
    for command in READING_THE_DATABASE:
        site.run(*command)

    with site.serving() as server:
        sources, warnings = look(server)
        assert not sources, "it cannot tell what is banned"
        assert warnings
        assert "reply_link_model.npz is damaged" in site.run("sweep", "--rebuild").err
        sources, warnings = look(server)
        assert sources
        assert not warnings
    assert (site.files(), len(llm.requests)) == (good, asked)


@pytest.mark.parametrize("kind", KINDS)
def test_damage_to_any_one_view_is_noticed_and_a_sweep_heals_it(quiet, kind):
    workspace, folder = quiet

    def is_noticed():
        with workspace.store.read() as connection:
            return files_differ(workspace.folder(chat), get_progress(connection, chat.id))

    chat = group(workspace)
    for name in sorted(VIEWS):
        good = (folder / name).read_bytes()
        assert not is_noticed()
        spoil(kind, folder / name)
        assert is_noticed()
        run, _ = sweep(workspace, everything=True)
        assert (run.failures, (folder / name).read_bytes()) == ({}, good)


@pytest.fixture
def quiet(both_databases, open_workspace):
    workspace = open_workspace()
    return workspace, learn(workspace)


def test_the_next_sweep_heals_a_quiet_group(quiet):
    workspace, folder = quiet
    assert sweep(workspace)[1] == []
    for name in sorted(VIEWS):
        good = (folder / name).read_bytes()
        spoil("zeros", folder / name)
        sweep(workspace)
        assert (folder / name).read_bytes() == good
    assert sweep(workspace)[1] == []


def test_the_next_settlement_heals_the_fleets_verdict(quiet):
    workspace, _ = quiet
    good = (path := workspace.home.data / "fleet_verdict.json").read_bytes()
    for kind in DAMAGE:
        spoil(kind, path)
        update_verdicts(workspace)
        assert path.read_bytes() == good


def test_tuning_replaces_damaged_weights(open_workspace, home):
    workspace = open_workspace()
    home.tuned_link_model.write_bytes(b"PK")
    assert not tune_link_model(workspace).adopted
    assert current_link_model(home) is LinkModel.shipped()


def test_a_damaged_portrait_is_written_again(open_workspace):
    workspace = open_workspace()
    with workspace.store.write() as connection:
        add_memory(
            connection, Memory(place=Place(BOT, Scope.GROUP, "1"), subject="7", text="养猫", time=START)
        )
    write_portraits(workspace, BOT)
    (path,) = workspace.home.portraits.rglob("*.md")
    good = path.read_bytes()
    spoil("not text", path)
    write_portraits(workspace, BOT)
    assert path.read_bytes() == good


@pytest.mark.parametrize("kind", KINDS)
def test_a_damaged_list_of_erasures_stops_what_could_undo_one(deploy, kind):
    site = deploy()
    with site.open() as workspace:
        forget(workspace, "20001")
    spoil(kind, site.home.erasure_list)
    for command in (("serve", "--port", free_port()), ("sweep",), ("forget", "20002", "--yes")):
        site.attempt(*command).assert_failed_clearly("erasures.json is damaged")
    site.home.erasure_list.unlink()
    assert site.run("import", site.export, "--json").rows[0]["forgotten"]
    site.run("forget", "20002", "--yes")


@pytest.mark.parametrize("kind", ["zeros", "not text"])
def test_a_damaged_token_is_named(home, kind):
    access_token(home, Settings())
    spoil(kind, home.data / "token")
    with pytest.raises(InsightError, match="token is damaged"):
        access_token(home, Settings())


@pytest.mark.parametrize("kind", ["cut off", "not text"])
def test_a_damaged_sqlite_file_is_named_and_left_alone(home, llm, export, kind):
    with closing(Deployment(home.root, None, llm, export)) as site:
        site.run("import", export)
        spoil(kind, home.database_file)
        damaged = home.database_file.read_bytes()
        for command in (("import", export), ("sweep",), ("serve", "--port", free_port())):
            site.attempt(*command).assert_failed_clearly("insight.db")
        assert home.database_file.read_bytes() == damaged
