import asyncio
import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from insight_core.admin.erasure.members import forget
from insight_core.admin.review import ban, withdraw_messages
from insight_core.base.clock import DAY, HOUR
from insight_core.base.errors import BudgetSpent
from insight_core.base.safety import SafetyFilter
from insight_core.db.memories import read_memories
from insight_core.db.scope import Viewer
from insight_core.lexicon.documents import LEXICON_FILE
from insight_core.lexicon.reader import Lexicon, Term, render_slang
from insight_core.lexicon.tokens import BREAK, tokenize
from insight_core.models.memories import Layer
from insight_core.pipeline.lexicon_refresh import refresh_lexicon
from insight_core.pipeline.rebuild import rebuild
from insight_core.pipeline.stage import Cadence
from insight_core.pipeline.stages import with_cadence
from tests.support.chat import BOT, START, group, raw_message, store, sweep
from tests.support.scripted_llm import Response, completion
from tests.support.scripted_onebot import GROUP
from tests.support.slang import BATCH, burst, explain, small_talk, store_a_due_batch


def terms(workspace):
    written = json.loads((workspace.folder(group(workspace)) / LEXICON_FILE).read_bytes())
    return {each["term"]: each for each in written["terms"]}


def learn(workspace, raw_messages=()):
    store(workspace, raw_messages)
    rebuild(workspace, group(workspace))
    return terms(workspace)


def refresh(workspace, **options):
    run, _ = sweep(
        workspace, everything=True, assets=with_cadence(Cadence.REFRESH), **{"explain_slang": True} | options
    )
    assert not run.failures


def reader(workspace):
    return Lexicon(workspace.folder(group(workspace)))


@pytest.mark.parametrize("term", ["尊嘟假嘟", "电子榨菜", "芭比q", "yyds", "touch grass"])
def test_a_burst_of_a_new_term_enters_whole_and_alone(open_workspace, term):
    found = learn(open_workspace(), small_talk(200) + burst(term, at=1500))
    assert list(found) == [term]
    assert (found[term]["uses"], found[term]["people"]) == (6, 3)
    assert set(found[term]["source_ids"]) <= {each.message_id for each in burst(term, at=1500)}


@pytest.mark.parametrize(
    "uses",
    [
        burst("吃饭"),
        burst("thanks"),
        burst("[图片]"),
        burst("尊嘟假嘟", people=["20001", "20002"]),
        burst("尊嘟假嘟", people=[BOT, "3889000001", "20001"]),
        [replace(each, text=f"{each.text} https://example.com") for each in burst("尊嘟假嘟")],
        [*burst("嘟嘟鱼"), replace(raw_message("早", user="7", at=1), sender_name="深海嘟嘟鱼")],
        burst("哈基米"),
        burst("煞笔"),
    ],
    ids=["everyday", "english", "placeholder", "two", "bots", "unsafe", "nickname", "blocked", "insult"],
)
def test_what_never_enters(open_workspace, uses):
    assert learn(open_workspace(blocklist=["哈基米"]), small_talk(200) + uses) == {}


def test_a_trend_fades_and_only_slang_outlives_it(open_workspace):
    workspace = open_workspace()
    learn(workspace, small_talk(400) + burst("尊嘟假嘟", at=3000) + burst("遥遥领先", at=3500))
    assert set(reader(workspace).trending(START + 2 * HOUR)) == {"尊嘟假嘟", "遥遥领先"}
    assert not reader(workspace).trending(START + 2 * DAY)
    assert list(learn(workspace, [raw_message("早", at=2 * DAY)])) == ["尊嘟假嘟"]


def test_a_ban_takes_effect_at_once(open_workspace):
    workspace = open_workspace()
    assert learn(workspace, small_talk(200) + burst("尊嘟假嘟"))
    ban(workspace, group(workspace), [], lines=["尊嘟假嘟"])
    assert terms(workspace) == {}


def test_answers_are_paid_for_once_and_outlive_the_file(open_workspace, llm, both_databases):
    llm.script = lambda request: completion(explain(request.user))
    workspace = open_workspace(llm=llm.settings)
    store_a_due_batch(workspace)
    refresh(workspace, explain_slang=False, backfill=True)
    assert not llm.requests
    refresh(workspace)
    (workspace.folder(group(workspace)) / LEXICON_FILE).unlink()
    refresh(workspace)
    assert len(llm.requests) == 1

    lexicon, slang = reader(workspace), Term("尊嘟假嘟", "真的假的")
    assert lexicon.explained("這是尊嘟假嘟？", SafetyFilter()) == [slang]
    assert lexicon.explained("尊嘟假嘟", SafetyFilter(["假的"])) == []
    assert '"尊嘟假嘟"："真的假的"' in render_slang([slang])
    assert {name for name, term in terms(workspace).items() if term["kind"] == "unclear"} == {
        "yyds",
        "哈基米",
    }
    assert set(terms(workspace)) == set(BATCH) - {"显眼包"}
    assert "example.com" not in json.dumps(terms(workspace))


def test_a_call_takes_a_full_batch_and_500_messages(open_workspace, llm):
    llm.script = lambda request: completion('{"terms": []}')
    workspace = open_workspace(llm=llm.settings)
    store(
        workspace,
        small_talk(500) + [use for n, term in enumerate(BATCH[1:]) for use in burst(term, at=n * 500)],
    )
    refresh(workspace)
    assert not llm.requests
    store(workspace, burst(BATCH[0], at=4500))
    refresh(workspace)
    store(workspace, small_talk(499, first=500))
    refresh(workspace)
    assert len(llm.requests) == 1
    store(workspace, small_talk(1, first=999))
    refresh(workspace)
    assert len(llm.requests) == 2


@pytest.mark.parametrize("response", [Response({}, 500), completion("no idea")])
def test_the_statistics_stand_when_the_call_fails(open_workspace, llm, response):
    llm.script = lambda request: response
    workspace = open_workspace(llm=llm.settings)
    store_a_due_batch(workspace)
    refresh(workspace)
    assert llm.requests
    assert {term: each["kind"] for term, each in terms(workspace).items()} == dict.fromkeys(BATCH)


async def explaining(prompt):
    return explain(prompt.user)


def test_a_spent_budget_does_not_cost_the_turn(open_workspace):
    async def refused(prompt):
        raise BudgetSpent("spent")

    workspace = open_workspace()
    store_a_due_batch(workspace)
    for ask in (refused, explaining):
        asyncio.run(refresh_lexicon(workspace, group(workspace), ask))
    assert terms(workspace)["尊嘟假嘟"]["meaning"] == "真的假的"


def test_slang_that_the_model_cannot_explain_is_a_gap_until_its_source_goes(open_workspace):
    def gaps():
        with workspace.store.read() as connection:
            return {
                (each.layer, each.topic) for each in read_memories(connection, Viewer.in_chat(BOT, "1", "7"))
            }

    workspace = open_workspace()
    store_a_due_batch(workspace)
    asyncio.run(refresh_lexicon(workspace, group(workspace), explaining))
    assert gaps() == {(Layer.GAP, "哈基米"), (Layer.GAP, "yyds")}
    forget(workspace, "20002")
    assert gaps() == set()


def test_forgetting_a_member_takes_what_rested_on_their_words(open_workspace, both_databases):
    workspace = open_workspace()
    store_a_due_batch(workspace)
    asyncio.run(refresh_lexicon(workspace, group(workspace), explaining))
    forget(workspace, "20001")
    assert terms(workspace) == {}
    files = [path for path in workspace.home.data.rglob("*") if path.is_file()]
    assert not any("真的假的".encode() in path.read_bytes() for path in files)


def test_a_recall_during_the_call_leaves_no_explanation(open_workspace):
    workspace = open_workspace()
    store_a_due_batch(workspace)
    chat = group(workspace)

    async def slow(prompt):
        withdraw_messages(workspace, chat, range(501, chat.last_seq + 1))
        return explain(prompt.user)

    asyncio.run(refresh_lexicon(workspace, chat, slow))
    assert terms(workspace) == {}


def test_known_slang_reaches_the_sidecar_and_the_bot(open_workspace, start_live):
    workspace = open_workspace()
    store_a_due_batch(workspace, GROUP)
    asyncio.run(refresh_lexicon(workspace, group(workspace, GROUP), explaining))
    live = start_live()
    assert "真的假的" in live.context("尊嘟假嘟？")["prompt"]
    assert "真的假的" not in live.context("早")["prompt"]
    live.connect().say("尊嘟假嘟？", at=BOT)
    live.settle()
    assert "真的假的" in live.llm.requests[0].user


def test_a_replay_sees_only_the_past(open_workspace):
    workspace = open_workspace()
    store(workspace, sorted(small_talk(400) + burst("尊嘟假嘟", at=3000), key=lambda each: each.time))
    for until, expected in {2900: [], 4000: ["尊嘟假嘟"]}.items():
        asyncio.run(refresh_lexicon(workspace, group(workspace), None, until=START + until))
        assert reader(workspace).trending(START + until) == expected


def test_a_damaged_file_keeps_the_last_good_copy(open_workspace):
    workspace = open_workspace()
    learn(workspace, small_talk(200) + burst("尊嘟假嘟"))
    lexicon = reader(workspace)
    assert lexicon.trending(START) == ["尊嘟假嘟"]
    (workspace.folder(group(workspace)) / LEXICON_FILE).write_text("{")
    assert lexicon.trending(START) == ["尊嘟假嘟"]
    assert "damaged" in lexicon.problem


def test_the_commands_show_it(open_workspace, insight, llm):
    llm.script = lambda request: completion(explain(request.user))
    workspace = open_workspace()
    store_a_due_batch(workspace)
    sweep(workspace)
    assert {row["term"] for row in insight("lexicon", "1", "--json").rows} == set(BATCH)
    assert "真的假的" in insight("lexicon", "1", "--explain", env=llm.environment).stdout
    assert "Lexicon" in insight("show", "1").stdout


@given(st.text())
def test_no_token_spans_a_gap(text):
    tokens = tokenize(text)
    assert tokens[-1] == BREAK
    assert not any(character.isspace() for token in tokens for character in token)
