"""The released files, and the imports that the released docs show."""

import json
import pkgutil
import tomllib
from fnmatch import fnmatch

import pyarrow.parquet
import pytest
from pydantic import SecretStr
from pydantic_core import to_jsonable_python

from insight_core.admin.erasure.ledger import read_ledger
from insight_core.admin.health.heartbeats import DaemonHeartbeat, RuntimeHeartbeat
from insight_core.admin.health.ledger import Ledger
from insight_core.base.settings import load_settings
from insight_core.base.settings.token import access_token
from insight_core.experiment.verdicts import Verdict
from insight_core.lexicon.documents import LexiconDocument
from insight_core.llm.outages import Outage
from insight_core.protocols.documents import ProtocolPatterns
from insight_core.style.bans import Review
from insight_core.style.documents import ExampleRow, Profiles, ReplyShape
from insight_core.style.local import LocalLabeller
from insight_core.style.pairs import Pair
from insight_core.threads import LinkModel
from resources.instance.opening import prepare_dagster_home
from tests.releases.stored import RELEASE
from tests.support.forgetting import files_naming
from tests.support.storage import archives_naming

MODELS = {
    "*verdict.json": Verdict,
    "profiles*.json": Profiles,
    "examples.jsonl": ExampleRow,
    "lexicon.json": LexiconDocument,
    "protocol_patterns.json": ProtocolPatterns,
    "reply_shape.json": ReplyShape,
    "review.json": Review,
    "alerts.json": Ledger,
    "daemon.json": DaemonHeartbeat,
    "runtime.json": RuntimeHeartbeat,
    "outage-*.json": Outage,
}
DOCUMENTED_NAMES = [
    "insight_assets.definitions:defs",
    "insight_core.threads:LinkModel.shipped",
    "insight_core.threads:LiveLinker.add",
    "insight_core.threads:assign_topics",
    "insight_core.threads:link_messages",
]


def cut_to(released, today):
    """Today's value, as JSON would have it, less the keys that were added since."""
    if isinstance(released, dict):
        return {key: cut_to(value, today[key]) for key, value in released.items()}
    if isinstance(released, list):
        return [cut_to(*pair) for pair in zip(released, today, strict=True)]
    return (
        today.get_secret_value() if isinstance(today, SecretStr) else to_jsonable_python(today, fallback=str)
    )


def test_every_document_reads_with_all_its_values(released_files):
    read = set()
    for path in released_files.data.rglob("*.json*"):
        for pattern in (pattern for pattern in MODELS if fnmatch(path.name, pattern)):
            for line in path.read_bytes().splitlines():
                released = json.loads(line)
                today = MODELS[pattern].model_validate_json(line).model_dump(mode="json", by_alias=True)
                assert cut_to(released, today) == released, path
                read.add(path.name)
    unread = {path.name for path in released_files.data.rglob("*.json*")} - read
    assert unread == {"erasures.json", "other_backups.json"}  # the next two tests read them


def test_the_other_files_read(released_files):
    home = released_files
    assert sorted(each.opted_in for each in read_ledger(home)) == [False, True]
    assert home.token_file.read_text().strip() == access_token(home, load_settings(home))
    assert LinkModel.load(home.tuned_link_model).version != LinkModel.shipped().version
    pairs = pyarrow.parquet.read_table(home.group_folder("10001", "1") / "candidate_pairs.parquet")
    assert "慢慢来" in pairs["reply_text"].to_pylist()


def test_forgetting_reaches_the_released_portraits_and_backup(released_files, insight):
    home = released_files
    assert archives_naming(home, ["团子"]) == {"backup.zip"}
    assert "20001.md" in files_naming(home, ["团子"])
    insight("forget", 20001, "--yes")
    assert archives_naming(home, ["团子"]) == files_naming(home, ["团子"]) == set()


def test_every_released_setting_keeps_its_value(home):
    home.settings_file.write_bytes((RELEASE / "insight.toml").read_bytes())
    released = tomllib.loads(home.settings_file.read_text(encoding="utf-8"))
    today = load_settings(home).model_dump()
    assert cut_to(released, today) == released


@pytest.mark.parametrize("name", DOCUMENTED_NAMES)
def test_a_documented_name_imports(name):
    assert pkgutil.resolve_name(name)


def test_the_documented_labeller_example_runs():
    labeller = LocalLabeller.shipped()
    assert labeller.label(Pair("今天好累", "辛苦了，早点休息", quoted=True)).manner.action == "comfort"
    assert labeller.reusability("谁干的", "问老王") < 0.2
    assert labeller.version


@pytest.mark.parametrize("edit", [b"", b"# mine\n"])
def test_dagster_yaml_is_brought_up_to_date_unless_it_was_edited(released_files, edit):
    config = released_files.dagster_config
    config.write_bytes(before := config.read_bytes() + edit)
    prepare_dagster_home(released_files)
    assert config.read_bytes() == before if edit else b"pools:" in config.read_bytes()
