import html
import re
import tomllib
from pathlib import Path

import httpx
import pytest
from sqlalchemy import event

from chat_runtime import console
from insight_core.base.settings.alerts import Rule
from insight_core.pipeline.settlement import update_verdicts
from tests.support.chat import TRIGGERS, exchanges, store, sweep
from tests.support.exposures import do_harm
from tests.support.live import TOKEN
from tests.support.scripted_llm import accept_all
from tests.support.scripted_onebot import BOT, GROUP, USER

PAGES = [
    "/",
    "/console/decisions",
    "/console/experiment",
    "/console/memories",
    "/console/memories?person=1",
    "/console/memories?person=%00&q=%00",
    "/console/memories?q=%25%00",
    "/console/playground",
]


@pytest.mark.parametrize("language", ["zh", "en"])
def test_every_page_draws_in_an_empty_home(both_databases, start_live, language):
    live = start_live()
    for path in PAGES:
        page = live.http.get(path, headers={"Accept-Language": language})
        assert (page.status_code, f'lang="{language}"' in page.text) == (200, True)
    assert "No group 9" in live.http.get("/console/groups/9%00").text


def test_every_word_of_a_page_is_translated():
    folder = Path(console.__file__).parent
    words = tomllib.loads((folder / "words.toml").read_text("utf-8"))
    used = {
        word
        for page in folder.glob("pages/*")
        for word in re.findall(r"\b(?:t|empty)\([\"'](\w+)[\"']\)", page.read_text("utf-8"))
    }
    assert len(used) > 50
    assert used <= words.keys()


def test_a_cookie_alone_changes_nothing_and_opens_no_api(live):
    forget = {"person": "20001", "sure": "1"}
    with httpx.Client(base_url=live.url, trust_env=False) as browser:
        assert browser.post("/console/memories/forget", data=forget).status_code == 401
        signed_in = browser.post("/console/sign-in", data={"token": TOKEN, "back": "//example.com"})
        assert signed_in.headers["location"] == "/"
        assert browser.post("/console/memories/forget", data=forget).status_code == 403
        assert browser.post("/v1/forget", json={"user_id": "20001"}).status_code == 401
    assert (
        live.http.post("/console/memories/forget", data=forget, headers={"Origin": "null"}).status_code == 403
    )
    assert TRIGGERS[0] in live.texts()


def test_a_groups_settings_take_effect_at_once(live):
    live.http.post(f"/console/groups/{GROUP}/settings", data={"mode": "listen", "blocklist": "辛苦\r\n"})
    assert tomllib.loads(live.home.settings_file.read_text("utf-8"))["groups"] == {
        GROUP: {"mode": "listen", "blocklist": ["辛苦"]}
    }
    assert "辛苦" not in live.context(TRIGGERS[0])["prompt"]
    assert live.http.post(f"/console/groups/{GROUP}/settings", data={"mode": "loud"}).status_code == 422


def test_the_playground_shows_the_prompt_that_the_model_then_gets(live, clock):
    live.workspace.clock = clock
    qq = live.connect()
    qq.say("有人在吗")
    live.settle()
    page = live.http.post("/console/playground", data={"group": GROUP, "user": USER, "text": TRIGGERS[0]})
    qq.say(TRIGGERS[0], at=BOT)
    live.settle()
    (request,) = live.llm.requests
    assert html.unescape(re.search(r'id="prompt">(.*?)</pre>', page.text, re.DOTALL)[1]) == request.user


def test_the_playground_spends_and_counts_nothing(live):
    live.configure(embedder={"model": "paid", "base_url": live.llm.base_url})
    live.post("memories", {"bot_id": BOT, "scope": "private", "user_id": USER, "text": "养了一只兔子"})
    page = live.http.post("/console/playground", data={"user": USER, "text": "我的兔子"})
    assert "养了一只兔子" in page.text
    assert live.llm.requests == []
    assert "insight_context_seconds_count 0.0" in live.http.get("/metrics").text


def test_the_overview_runs_no_more_queries_for_more_groups(live):
    statements = []
    with live.workspace.store.read() as connection:
        event.listen(connection.engine, "before_cursor_execute", lambda *each: statements.append(each))

    def queries():
        statements.clear()
        assert live.http.get("/").status_code == 200
        return len(statements)

    with_one = queries()
    store(live.workspace, [each for group in "234" for each in exchanges(1, group=group)])
    assert queries() == with_one > 0


def test_memories_are_searched_across_people_who_are_named(both_databases, live):
    mine = {"bot_id": BOT, "scope": "group", "group_id": GROUP, "user_id": "20001", "text": "养了一只猫"}
    live.post("memories", [mine, {"bot_id": BOT, "scope": "general", "text": "群规：100% 友善"}])
    cats, shares = (live.http.get("/console/memories", params={"q": q}).text for q in ("猫", "%"))
    assert ("养了一只猫" in cats, "群规" in cats) == (True, False)
    assert ("养了一只猫" in shares, "群规" in shares) == (False, True)
    assert "&lt;b&gt;粗&lt;/b&gt;" in cats


def test_resuming_and_rolling_back(live):
    live.llm.script = accept_all
    store(live.workspace, exchanges(8, group=GROUP, first=8))
    sweep(live.workspace)
    do_harm(live.workspace, GROUP, range(30))
    update_verdicts(live.workspace)
    assert "/console/experiment" in live.http.get("/").text.partition("<main>")[2]
    (stamp,) = re.findall(r'<option value="(\d{14})"', live.http.get("/console/experiment").text)
    for group in (GROUP, ""):
        live.http.post("/console/experiment/resume", data={"group": group})
    assert TRIGGERS[12] in live.context(TRIGGERS[12])["prompt"]
    live.http.post("/console/experiment/rollback", data={"group": GROUP, "to": stamp})
    assert TRIGGERS[12] not in live.context(TRIGGERS[12])["prompt"]


def test_the_demo_leaves_something_on_every_page(insight, home, monkeypatch):
    monkeypatch.setenv("INSIGHT_DATABASE_URL", "postgresql://nobody@127.0.0.1:1/real")
    assert insight("demo", "--no-serve").stdout.count("【群表达指导】") == 3
    monkeypatch.delenv("INSIGHT_DATABASE_URL")
    demo = {"INSIGHT_HOME": str(home.data / "demo")}
    assert {row["outcome"] for row in insight("decisions", "--json", env=demo).rows} == {"sent", "declined"}
    assert insight("memory", "list", "--json", env=demo).rows
    assert not home.database_file.exists()


def test_the_overview_shows_the_health_rules_and_each_groups_state(live):
    store(live.workspace, exchanges(1, group="late"), live=True)
    page = live.http.get("/", headers={"Accept-Language": "en"}).text
    assert re.search(r"Sweeps are behind.*in group late\..*<code>insight sweep</code>", page)
    assert sorted(re.findall(r'class="swept">\s*<span[^>]*>(.*?)<', page)) == ["learning", "not swept yet"]
    words = tomllib.loads((Path(console.__file__).parent / "words.toml").read_text(encoding="utf-8"))
    assert {f"problem_{rule}" for rule in Rule} <= set(words)
